import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { FoundPlan } from '../../engine/manage/find-plans.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { Line } from '../dashboard/components/Line.tsx';
import type { Size } from '../dashboard/layout.ts';
import { progressBar } from '../text/bar.ts';
import { printable, spaceBetween, truncate } from '../text/fit.ts';
import { describeFoundPlan } from '../text/plans.ts';
import { bold, cyan, dim, green } from '../text/style.ts';

const BAR_WIDTH = 12;
const ROWS_PER_PLAN = 2;
/** The title, the keys, and a blank row beside each. */
const OTHER_ROWS = 4;

interface Props {
  readonly plans: FoundPlan[];
  readonly selected: number;
  readonly size: Size;
}

export const plansPerPage = ({ rows }: Size): number => Math.max(1, Math.floor((rows - OTHER_ROWS) / ROWS_PER_PLAN));

export function PlanList({ plans, selected, size }: Props): ReactElement {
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
