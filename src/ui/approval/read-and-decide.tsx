import type { ReactElement } from 'react';
import { FrameSink } from '../dashboard/frame-sink.ts';
import { readKeys } from '../dashboard/key-reader.ts';
import { Painter } from '../dashboard/painter.ts';
import { Terminal } from '../dashboard/terminal.ts';
import { wantsColour } from '../text/style.ts';
import { Approval } from './Approval.tsx';
import type { Decision, PlanView } from './plan-view.ts';

/** Shows the plan on the whole screen until the operator decides, or `signal` is aborted. The terminal is then free again. */
export function readAndDecide(view: PlanView, alert: string | null, signal: AbortSignal): Promise<Decision> {
  if (signal.aborted) return Promise.resolve({ kind: 'quit' });
  let close = (): void => {};
  const decision = new Promise<Decision>((decide) => {
    const terminal = new Terminal(() => {
      painter.forget();
      ink.rerender(element());
    });
    const painter = new Painter(terminal.write, wantsColour(process.stdout));
    const frames = new FrameSink(terminal, painter);
    const keys = readKeys(process.stdin);
    const element = (): ReactElement => (
      <Approval
        view={view}
        alert={alert}
        size={terminal.size}
        keys={keys}
        onDecide={decide}
        onSuspend={terminal.suspend}
      />
    );
    const quit = (): void => decide({ kind: 'quit' });
    signal.addEventListener('abort', quit);
    terminal.open();
    terminal.setTitle('approve the plan · agy-runner');
    const ink = frames.mount(element());
    close = () => {
      signal.removeEventListener('abort', quit);
      terminal.close();
      ink.unmount();
      frames.close();
    };
  });
  return decision.finally(() => close());
}
