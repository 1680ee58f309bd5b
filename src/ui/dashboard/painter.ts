import { widthOf } from '../text/fit.ts';
import { isNarrow } from '../text/narrow.ts';
import { withoutStyle } from '../text/style.ts';

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/**
 * Writes only the rows that changed. Ink's own output clears the whole screen for a frame of full height, and its
 * incremental mode misplaces rows.
 */
export class Painter {
  private shown: string[] = [];
  private mark = '';

  constructor(
    private readonly write: (text: string) => void,
    private readonly colour: boolean,
  ) {}

  /** `mark` is drawn over the start of one row. */
  paint(rows: string[], mark: { row: number; text: string }): void {
    const changed = [...rows.keys()].filter(
      (index) => rows[index] !== this.shown[index] || (index === mark.row && this.mark !== '' && mark.text === ''),
    );
    let output = changed.map((index) => `\x1b[${index + 1};1H\x1b[2K${anchored(rows[index] ?? '')}\x1b[0m`).join('');
    if (mark.text !== '' && (mark.text !== this.mark || changed.includes(mark.row)))
      output += `\x1b[${mark.row + 1};2H${mark.text}`;
    [this.shown, this.mark] = [rows, mark.text];
    if (output !== '') this.write(`\x1b[?2026h${this.colour ? output : withoutStyle(output)}\x1b[?2026l`);
  }

  /** After a resize or a suspension, nothing on the screen can be trusted. */
  forget(): void {
    [this.shown, this.mark] = [[], ''];
  }
}

/** Puts each border in its column outright, since terminals differ on the width of emoji and reorder right-to-left text. */
function anchored(row: string): string {
  if (isNarrow(withoutStyle(row))) return row;
  const stop = RIGHT_TO_LEFT.test(row) ? '\u200e' : '';
  return row.replace(/│/g, (border, offset: number) =>
    offset < 8 ? border : `${stop}\x1b[${widthOf(row.slice(0, offset)) + 1}G${border}`,
  );
}
