import { sum } from '../../engine/text/format.ts';
import { fit, widthOf } from './fit.ts';
import { dim } from './style.ts';

const GAP = '  ';
const MIN_COLUMN_WIDTH = 4;

/** Aligned columns. Empty ones are left out, and the widest give way until the table fits. */
export function table(headings: string[], rows: string[][], width: number): string[] {
  if (rows.length === 0) return [];
  const allRows = [headings, ...rows];
  const usedColumns = [...headings.keys()].filter((column) => rows.some((cells) => cells[column]));
  const naturalWidths = usedColumns.map((column) =>
    allRows.reduce((max, cells) => Math.max(max, widthOf(cells[column] ?? '')), 0),
  );
  const widths = shrinkToFit(naturalWidths, width - GAP.length * (usedColumns.length - 1));
  const lineOf = (cells: string[]): string =>
    usedColumns
      .map((column, position) => fit(cells[column] ?? '', widths[position] ?? 0))
      .join(GAP)
      .trimEnd();
  return [dim(lineOf(headings)), ...rows.map(lineOf)];
}

function shrinkToFit(naturalWidths: number[], room: number): number[] {
  const widths = [...naturalWidths];
  while (sum(widths) > room) {
    const widest = Math.max(...widths);
    if (widest <= MIN_COLUMN_WIDTH) break;
    widths[widths.indexOf(widest)] = widest - 1;
  }
  return widths;
}
