import { renderToString } from 'ink';
import type { FoundPlan } from '../../engine/manage/find-plans.ts';
import { type Key, readKeys } from '../dashboard/key-reader.ts';
import { Painter } from '../dashboard/painter.ts';
import { Terminal } from '../dashboard/terminal.ts';
import { wantsColour } from '../text/style.ts';
import { PlanList, plansPerPage } from './PlanList.tsx';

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
