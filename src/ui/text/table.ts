import { sum } from '../../engine/text/format.ts';
import { fit, widthOf } from './fit.ts';
import { dim } from './style.ts';

/** Aligned columns. Empty ones are left out, and the widest give way until the table fits. */
export function table(columns: string[], rows: string[][], width: number): string[] {
  const used = [...columns.keys()].filter((index) => rows.some((cells) => cells[index]));
  const widths = used.map((index) =>
    rows.reduce((most, cells) => Math.max(most, widthOf(cells[index] ?? '')), widthOf(columns[index] ?? '')),
  );
  for (let excess = sum(widths) + 2 * (used.length - 1) - width; excess > 0 && Math.max(...widths) > 4; excess--) {
    const widest = Math.max(...widths);
    widths[widths.indexOf(widest)] = widest - 1;
  }
  const line = (cells: string[]): string =>
    used
      .map((index, position) => fit(cells[index] ?? '', widths[position] ?? 0))
      .join('  ')
      .trimEnd();
  return rows.length === 0 ? [] : [dim(line(columns)), ...rows.map(line)];
}
