import { isNarrow, widthOf } from '../text/fit.ts';
import { withoutStyle } from '../text/style.ts';

/** Between these two the terminal holds its output, so that half a frame is never seen. */
const BEGIN_FRAME = '\x1b[?2026h';
const END_FRAME = '\x1b[?2026l';
const ERASE_ROW = '\x1b[2K';
const RESET_STYLE = '\x1b[0m';
const RIGHT_TO_LEFT_TEXT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const LEFT_TO_RIGHT_MARK = '\u200e';

const moveToRow = (index: number): string => `\x1b[${index + 1};1H`;
const moveToColumn = (index: number): string => `\x1b[${index + 1}G`;

/**
 * Writes only the rows that changed. Ink's own output clears the whole screen for a frame of full height, and its
 * incremental mode misplaces rows.
 */
export class Painter {
  private rowsShown: string[] = [];

  constructor(
    private readonly write: (text: string) => void,
    private readonly hasColour: boolean,
  ) {}

  paint(rows: string[]): void {
    let output = '';
    for (const [index, row] of rows.entries()) {
      if (row !== this.rowsShown[index]) output += moveToRow(index) + ERASE_ROW + anchorBorders(row) + RESET_STYLE;
    }
    this.rowsShown = rows;
    if (output !== '') this.write(BEGIN_FRAME + (this.hasColour ? output : withoutStyle(output)) + END_FRAME);
  }

  /** After a resize or a suspension, nothing on the screen can be trusted. */
  forget(): void {
    this.rowsShown = [];
  }
}

/** Puts each border in its column outright, since terminals differ on the width of emoji and reorder right-to-left text. */
function anchorBorders(row: string): string {
  if (isNarrow(withoutStyle(row))) return row;
  const endOfText = RIGHT_TO_LEFT_TEXT.test(row) ? LEFT_TO_RIGHT_MARK : '';
  return row.replace(/│/g, (border, offset: number) => {
    const column = widthOf(row.slice(0, offset));
    return column === 0 ? border : endOfText + moveToColumn(column) + border;
  });
}
