export interface Size {
  columns: number;
  rows: number;
}

/** The inner sizes of the two panes. A width of 0 hides that pane. */
export interface Layout {
  listWidth: number;
  viewWidth: number;
  rows: number;
}

export const HEADER_ROWS = 2;
const STATUS_ROWS = 3;
const TWO_PANES_FROM = 80;

export function layoutFor({ columns, rows }: Size, isReport: boolean, zoomed: boolean): Layout {
  const inner = Math.max(1, rows - HEADER_ROWS - STATUS_ROWS - 2);
  const whole = Math.max(1, columns - 4);
  if (columns < TWO_PANES_FROM && zoomed && !isReport) return { listWidth: whole, viewWidth: 0, rows: inner };
  if (columns < TWO_PANES_FROM || zoomed || isReport) return { listWidth: 0, viewWidth: whole, rows: inner };
  // The list gives up width first.
  const listWidth = Math.min(48, Math.round(26 + (columns - TWO_PANES_FROM) * 0.35));
  return { listWidth, viewWidth: columns - listWidth - 7, rows: inner };
}
