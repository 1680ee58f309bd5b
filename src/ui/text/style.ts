const sgr =
  (open: number, close: number) =>
  (text: string): string =>
    text === '' ? '' : `\x1b[${open}m${text}\x1b[${close}m`;

/** The terminal's own colours, so that light and dark themes both work. */
export const bold = sgr(1, 22);
export const dim = sgr(2, 22);
export const inverse = sgr(7, 27);
export const red = sgr(31, 39);
export const green = sgr(32, 39);
export const yellow = sgr(33, 39);
export const cyan = sgr(36, 39);

export const withoutStyle = (text: string): string => text.replace(/\x1b\[[\d;]*m/g, '');

export const wantsColour = (stream: { isTTY?: boolean }): boolean =>
  Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
