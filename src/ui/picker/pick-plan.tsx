import { Box, renderToString } from 'ink';
import type { ReactElement } from 'react';
import type { FoundPlan } from '../../engine/manage/find-plans.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { Line } from '../dashboard/components/Frame.tsx';
import { type Key, readKeys } from '../dashboard/key-reader.ts';
import type { Size } from '../dashboard/layout.ts';
import { Painter } from '../dashboard/painter.ts';
import { Terminal } from '../dashboard/terminal.ts';
import { printable, spaceBetween, truncate } from '../text/fit.ts';
import { describeFoundPlan } from '../text/plan.ts';
import { bold, cyan, dim, green, progressBar, wantsColour } from '../text/style.ts';

const QUIT_KEYS = ['q', 'escape', 'ctrl+c'];

/** Lets the operator choose on the whole screen. Null if they leave, or `signal` is aborted. */
export async function pickPlan(plans: FoundPlan[], signal: AbortSignal): Promise<FoundPlan | null> {
  let selected = 0;
  const terminal = new Terminal(() => {
    painter.forget();
    draw();
  });
  const painter = new Painter(terminal.write, wantsColour(process.stdout));
  const draw = (): void => {
    const { size } = terminal;
    const frame = renderToString(<PlanList plans={plans} selected={selected} size={size} />, { columns: size.columns });
    painter.paint(frame.split('\n').slice(0, size.rows));
  };
  const keys = readKeys(process.stdin);
  terminal.open();
  draw();
  try {
    return await new Promise((resolve) => {
      signal.addEventListener('abort', () => resolve(null));
      keys.on('key', ({ name }: Key) => {
        if (name === 'return') resolve(plans[selected] ?? null);
        if (QUIT_KEYS.includes(name)) resolve(null);
        if (name === 'ctrl+z') terminal.suspend();
        const distance = distanceOf(name, plansPerPage(terminal.size), plans.length);
        selected = Math.max(0, Math.min(plans.length - 1, selected + distance));
        draw();
      });
    });
  } finally {
    keys.removeAllListeners();
    terminal.close();
  }
}

function distanceOf(key: string, page: number, all: number): number {
  const distances: Record<string, number> = {
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    pageup: -page,
    pagedown: page,
    home: -all,
    end: all,
  };
  return distances[key] ?? 0;
}

const BAR_WIDTH = 12;
const ROWS_PER_PLAN = 2;
/** The title, the keys, and a blank row beside each. */
const OTHER_ROWS = 4;

interface Props {
  readonly plans: FoundPlan[];
  readonly selected: number;
  readonly size: Size;
}

const plansPerPage = ({ rows }: Size): number => Math.max(1, Math.floor((rows - OTHER_ROWS) / ROWS_PER_PLAN));

function PlanList({ plans, selected, size }: Props): ReactElement {
  const first = selected - (selected % plansPerPage(size));
  const page = plans.slice(first, first + plansPerPage(size));
  const body = page.flatMap((plan, index) => rowsOf(plan, first + index === selected));
  const padding: string[] = new Array(Math.max(0, size.rows - OTHER_ROWS - body.length + 1)).fill('');
  const rows = [
    spaceBetween(bold(' Which plan do you want to run?'), dim(`${selected + 1} of ${plans.length} `), size.columns),
    '',
    ...body,
    ...padding,
    ` ${cyan('↑↓')} choose  ${cyan('enter')} preview  ${cyan('q')} quit`,
  ];
  return (
    <Box flexDirection="column">
      {[...rows.entries()].map(([number, row]) => (
        <Line key={number}>{truncate(row, size.columns)}</Line>
      ))}
    </Box>
  );
}

function rowsOf(plan: FoundPlan, isSelected: boolean): string[] {
  const name = printable(oneLine(plan.name, 500));
  const { finished = 0, total = 1 } = plan.progress ?? {};
  return [
    isSelected ? ` ${cyan('›')} ${bold(cyan(name))}` : `   ${name}`,
    `   ${progressBar(finished / total, BAR_WIDTH, green)} ${dim(describeFoundPlan(plan))}`,
  ];
}
