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

const MAX_LANES_IN_ONE_COLUMN = 5;
const MIN_PANE_HEIGHT = 4;

export function laneGrid(laneCount: number): { rows: number; columns: number } {
  const columns = laneCount > MAX_LANES_IN_ONE_COLUMN ? 2 : 1;
  return { rows: Math.ceil(laneCount / columns), columns };
}

/** With the integrator's row. */
const rowsOfLanes = (laneCount: number): number => (laneCount > 0 ? laneGrid(laneCount).rows + 1 : 0);

export const hasRoomForLanes = ({ rows }: Size, laneCount: number): boolean =>
  rows - ROWS_AROUND_PANES - rowsOfLanes(laneCount) >= MIN_PANE_HEIGHT;

/** A document, such as the help or the report, is about no single task and so needs no list. */
export function layoutFor(
  { columns, rows }: Size,
  shown: { isDocument: boolean; isZoomed: boolean },
  laneCount = 0,
): Layout {
  const height = Math.max(1, rows - ROWS_AROUND_PANES - rowsOfLanes(laneCount));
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
