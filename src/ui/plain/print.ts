import { wantsColour, withoutStyle } from '../text/style.ts';

/** A pipe has no width, and a log is better with whole lines. */
const PIPE_WIDTH = 200;

export const outputWidth = (): number => (process.stdout.isTTY ? process.stdout.columns || 80 : PIPE_WIDTH);

export function printLines(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length === 0) return;
  const text = `${lines.join('\n')}\n`;
  stream.write(wantsColour(stream) ? text : withoutStyle(text));
}

export function printJson(value: unknown): void {
  // JSON leaves C1 controls as they are, and a terminal may act on them.
  const text = JSON.stringify(value).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
  process.stdout.write(`${text}\n`);
}
