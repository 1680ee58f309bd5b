export interface Size {
  columns: number;
  rows: number;
}

/** The inner sizes of the two panes. A width of 0 hides that pane. */
export interface Layout {
  listWidth: number;
  viewWidth: number;
  height: number;
}

/** The header, the panes' two borders, the two rows of activity and the footer. */
const ROWS_AROUND_PANES = 7;
/** Each border has a space of padding towards the text. */
const COLUMNS_AROUND_ONE_PANE = 4;
const COLUMNS_AROUND_TWO_PANES = 7;
const MIN_COLUMNS_FOR_TWO_PANES = 80;
const MIN_LIST_WIDTH = 26;
const MAX_LIST_WIDTH = 48;
const LIST_SHARE_OF_SPARE_COLUMNS = 0.35;

/** A document, such as the help or the report, is about no single task and so needs no list. */
export function layoutFor({ columns, rows }: Size, shown: { isDocument: boolean; isZoomed: boolean }): Layout {
  const height = Math.max(1, rows - ROWS_AROUND_PANES);
  const wholeWidth = Math.max(1, columns - COLUMNS_AROUND_ONE_PANE);
  const viewAlone = { listWidth: 0, viewWidth: wholeWidth, height };
  const listAlone = { listWidth: wholeWidth, viewWidth: 0, height };
  if (shown.isDocument) return viewAlone;
  if (columns < MIN_COLUMNS_FOR_TWO_PANES) return shown.isZoomed ? listAlone : viewAlone;
  if (shown.isZoomed) return viewAlone;
  const spareColumns = columns - MIN_COLUMNS_FOR_TWO_PANES;
  const listWidth = Math.min(MAX_LIST_WIDTH, Math.round(MIN_LIST_WIDTH + spareColumns * LIST_SHARE_OF_SPARE_COLUMNS));
  return { listWidth, viewWidth: columns - listWidth - COLUMNS_AROUND_TWO_PANES, height };
}
