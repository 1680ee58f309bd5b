const style = (codes: string, text: string): string => `\x1b[${codes}m${text}\x1b[0m`;
export const dim = (text: string): string => style('2', text);
export const accent = (text: string): string => style('34', text);
export const good = (text: string): string => style('32', text);
export const warning = (text: string): string => style('33', text);
export const strong = (text: string): string => style('1', text);

export const columns = (): number => process.stdout.columns || 80;

/** Wraps at words, as agy does, so that the terminal never knows where one line goes on. */
export function wrapped(text: string, first: string): string[] {
  const width = columns() - 4;
  const oneRow = new RegExp(`.{1,${width}}(?=\\s|$)|\\S{1,${width}}`, 'gu');
  const rows = text.split('\n').flatMap((line) => {
    const [start = '', ...rest] = line.match(oneRow) ?? [];
    return [start, ...rest.map((row) => row.trimStart())];
  });
  return rows.map((row, index) => `${index === 0 ? first : '  '}${row}`.trimEnd());
}

/** An inline screen: finished rows scroll up, and the rows at the bottom are redrawn in place. */
export class Display {
  private bottom: string[] = [];

  show(finished: string[], bottom: string[]): void {
    const rows = [...finished, ...bottom];
    const up = this.bottom.length > 1 ? `\x1b[${this.bottom.length - 1}A` : '';
    // Unchanged rows are stepped over and spaces are jumped, so stripping the escape codes gives broken text.
    const drawn = rows.map((row, index) =>
      row === this.bottom[index] ? '' : `\x1b[2K${row.replace(/ {2,}/g, (gap) => `\x1b[${gap.length}C`)}`,
    );
    const rest = rows.length < this.bottom.length ? '\x1b7\r\n\x1b[J\x1b8' : '';
    process.stdout.write(`\x1b[?2026h\r${up}${drawn.join('\r\n')}${rest}\x1b[?2026l`);
    this.bottom = bottom;
  }
}
