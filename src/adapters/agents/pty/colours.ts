import type { IBufferCell, IBufferLine } from '@xterm/headless';

const RESET = '\x1b[0m';
/** The first of each range of SGR codes. */
const FOREGROUND = 30;
const BACKGROUND = 40;

/**
 * A row as text with colour codes and nothing else, less its trailing blanks. @xterm/addon-serialize would also move
 * the cursor and erase cells, which must reach neither the dashboard nor a saved log.
 */
export function withColours(row: IBufferLine): string {
  let text = '';
  /** Kept only if a character follows. */
  let blanks = '';
  let style = '';
  let cell: IBufferCell | undefined;
  for (let column = 0; column < row.length; column++) {
    cell = row.getCell(column, cell);
    if (!cell || cell.getWidth() === 0) continue;
    const characters = cell.getChars() || ' ';
    const cellStyle = styleOf(cell);
    const styled = cellStyle === style ? characters : RESET + cellStyle + characters;
    style = cellStyle;
    if (characters === ' ') blanks += styled;
    else {
      text += blanks + styled;
      blanks = '';
    }
  }
  return text.includes('\x1b') ? text + RESET : text;
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return '';
  const codes: number[] = [];
  if (cell.isBold()) codes.push(1);
  if (cell.isDim()) codes.push(2);
  if (cell.isItalic()) codes.push(3);
  if (cell.isUnderline()) codes.push(4);
  if (cell.isInverse()) codes.push(7);
  if (!cell.isFgDefault()) codes.push(...colourCodes(FOREGROUND, cell.getFgColor(), cell.isFgRGB()));
  if (!cell.isBgDefault()) codes.push(...colourCodes(BACKGROUND, cell.getBgColor(), cell.isBgRGB()));
  return codes.length > 0 ? `\x1b[${codes.join(';')}m` : '';
}

function colourCodes(base: number, colour: number, isRgb: boolean): number[] {
  const extended = base + 8;
  const bright = base + 60;
  if (isRgb) return [extended, 2, colour >> 16, (colour >> 8) & 255, colour & 255];
  if (colour < 8) return [base + colour];
  if (colour < 16) return [bright + colour - 8];
  return [extended, 5, colour];
}
