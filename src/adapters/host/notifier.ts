import { join } from 'node:path';
import { messageOf } from '../../engine/errors.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { publicEvent } from '../../engine/log/public-json.ts';
import type { RunState } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { capture } from '../process/child.ts';
import { platform } from '../process/platform.ts';
import type { Supervisor } from '../process/supervisor.ts';

const LONG_WAIT_MS = 60_000;
const TIMEOUT_MS = 15_000;

/** Runs `notify.command` on a halt, a question, a long wait and the finish. Whatever it does, the run is not affected. */
export class Notifier {
  private readonly running = new Set<Promise<void>>();

  constructor(
    private readonly command: string | null,
    private readonly cwd: string,
    private readonly supervisor: Supervisor,
    /** Where the run does not, it halts, and the halt tells of the question. */
    private readonly goesOnAfter: { agentsQuestion: boolean; checklistQuestion: boolean },
    private readonly warn: (problem: string) => void,
  ) {}

  hear(event: RunEvent, state: RunState, runFolder: string): void {
    if (this.command === null || !this.isWorthTelling(event)) return;
    const notice = { ...publicEvent(event, state), runId: state.started?.runId, report: join(runFolder, REPORT_FILE) };
    this.running.add(this.send(this.command, `${JSON.stringify(notice)}\n`));
  }

  async finished(): Promise<void> {
    await Promise.all(this.running);
  }

  private isWorthTelling(event: RunEvent): boolean {
    if (event.type === 'task.asked' || event.type === 'plan.asked') return this.goesOnAfter.agentsQuestion;
    if (event.type === 'checklist.questioned') return this.goesOnAfter.checklistQuestion;
    if (event.type === 'wait.started') return Date.parse(event.until) - Date.parse(event.at) >= LONG_WAIT_MS;
    return event.type === 'run.ended' && event.outcome !== 'stopped';
  }

  private async send(command: string, input: string): Promise<void> {
    // The report is written just after the event is heard, and the command may read it.
    await Promise.resolve();
    const spec = { ...platform.shell(command), cwd: this.cwd, env: process.env };
    try {
      const tree = this.supervisor.newProcessTree({ isUsersOwn: true });
      const { code, how, stdout } = await capture(spec, tree, { input, timeoutMs: TIMEOUT_MS });
      if (code === 0) return;
      const ending = how === 'timeout' ? 'timed out' : `exited ${code}`;
      this.warn(`notify.command failed: ${ending} ${oneLine(stdout, 200)}`.trimEnd());
    } catch (error) {
      this.warn(`notify.command failed: ${messageOf(error)}`);
    }
  }
}
