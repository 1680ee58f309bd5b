import { join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { publicEvent } from '../../engine/log/public-json.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { capture } from './child.ts';
import { platform } from './platform.ts';
import type { Supervisor } from './supervisor.ts';

const LONG_WAIT_MS = 60_000;
const TIMEOUT_MS = 15_000;

/** Runs `notify.command` on a halt, a long wait and the finish. Whatever it does, the run is not affected. */
export class Notifier {
  private readonly running = new Set<Promise<void>>();

  constructor(
    private readonly command: string | null,
    private readonly cwd: string,
    private readonly supervisor: Supervisor,
    private readonly warn: (problem: string) => void,
  ) {}

  hear(event: RunEvent, state: RunState, runFolder: string): void {
    const isLongWait = event.type === 'wait.started' && Date.parse(event.until) - Date.parse(event.at) >= LONG_WAIT_MS;
    if (this.command === null || !(isLongWait || (event.type === 'run.ended' && event.outcome !== 'stopped'))) return;
    const { command } = this;
    const input = `${JSON.stringify({ ...publicEvent(event, state), runId: state.started?.runId, report: join(runFolder, REPORT_FILE) })}\n`;
    // Started a moment later, when the report has been written.
    const sent = Promise.resolve()
      .then(() =>
        capture(platform.shell(command), this.supervisor.newProcessTree(), {
          cwd: this.cwd,
          env: process.env,
          input,
          timeoutMs: TIMEOUT_MS,
        }),
      )
      .then(
        ({ code, how, stdout }) =>
          code === 0 ? null : `${how === 'timeout' ? 'timed out' : `exited ${code}`} ${oneLine(stdout, 200)}`,
        messageOf,
      )
      .then((problem) => {
        if (problem !== null) this.warn(`notify.command failed: ${problem}`.trimEnd());
      });
    this.running.add(sent);
  }

  async finished(): Promise<void> {
    await Promise.all(this.running);
  }
}
