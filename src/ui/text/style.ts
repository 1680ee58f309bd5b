import { Chalk } from 'chalk';

// Text is always styled, and stripped where it is written, because each stream decides for itself. Level 1 is the
// terminal's own sixteen colours, so that light and dark themes both work.
const chalk = new Chalk({ level: 1 });

export type Style = (text: string) => string;

// Chalk joins all its arguments, and `map` and `replace` pass more than the text.
export const bold: Style = (text) => chalk.bold(text);
export const dim: Style = (text) => chalk.dim(text);
export const inverse: Style = (text) => chalk.inverse(text);
export const red: Style = (text) => chalk.red(text);
export const green: Style = (text) => chalk.green(text);
export const yellow: Style = (text) => chalk.yellow(text);
export const blue: Style = (text) => chalk.blue(text);
export const magenta: Style = (text) => chalk.magenta(text);
export const cyan: Style = (text) => chalk.cyan(text);

export const withoutStyle = (text: string): string => text.replace(/\x1b\[[\d;]*m/g, '');

export const wantsColour = (stream: { isTTY?: boolean }): boolean =>
  Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export function progressBar(fraction: number, width: number, colour: Style): string {
  const filled = Math.round(Math.max(0, Math.min(1, fraction)) * width);
  return colour('━'.repeat(filled)) + dim('─'.repeat(width - filled));
}
