import { join } from 'node:path';
import { type Project, readChecklistOf } from '../../adapters/workspace/project.ts';
import { toListedTask } from '../../engine/checklist/listing.ts';
import { UserError } from '../../engine/errors.ts';
import type { ListedTask, RunEvent } from '../../engine/log/events.ts';
import { REPORT_FILE } from '../../engine/log/file-names.ts';
import { EXIT_CODE, type Halt, HaltError } from '../../engine/log/halt.ts';
import { publicEvent } from '../../engine/log/public-json.ts';
import { emptyState, type RunEnd } from '../../engine/log/state.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { isoTime } from '../../engine/text/format.ts';
import type { Dashboard } from '../../ui/dashboard/dashboard.tsx';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followJson, followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { beforeAnyRun, type RunSource } from '../../ui/source.ts';
import { outcomeLines } from '../../ui/text/outcome.ts';
import { previewLines } from '../../ui/text/preview.ts';
import { complain, describeError, STOP_SIGNALS } from '../exit.ts';
import type { Launch } from '../launch.ts';
import { type Flags, loadProject, projectTitle } from '../project.ts';

export default async function run(flags: Flags): Promise<number> {
  return new Runner(flags).run();
}

/** The `run` command: one launch, or several if the operator starts from the preview or retries from a halt. */
export class Runner {
  private dashboard: Dashboard | null = null;
  private launch: Launch | null = null;
  private wasInterrupted = false;
  private isStdoutClosed = false;

  constructor(
    private flags: Flags,
    /** For the demo: what to say about the agent, in short and in full, and the command that resumes it. */
    private readonly about?: { agentNote: string; notice: string; command: string },
  ) {}

  async run(): Promise<number> {
    try {
      const project = loadProject(this.flags);
      const { plain, json, quiet } = this.flags;
      const attended = canShowDashboard() && !plain && !json && !quiet && !project.settings.verbose;
      this.listen();
      if (project.settings.dryRun && !(await this.preview(project, attended))) return EXIT_CODE.done;
      return await this.work(project, attended);
    } catch (error) {
      this.dashboard?.close();
      const kind = error instanceof UserError ? 'CannotStart' : 'Exception';
      const halt: Halt =
        error instanceof HaltError
          ? error.halt
          : {
              kind,
              reason: describeError(error),
              nextAction: 'Put that right, then run the command again.',
              toType: [],
            };
      const exitCode = error instanceof UserError ? EXIT_CODE.cannotStart : EXIT_CODE.halted;
      const ended: RunEvent = {
        type: 'run.ended',
        at: isoTime(Date.now()),
        outcome: 'halted',
        exitCode,
        halt,
        task: null,
      };
      if (this.flags.json && !this.flags.dryRun) printJson(publicEvent(ended, emptyState()));
      complain(describeError(error));
      return exitCode;
    }
  }

  /** Returns whether the operator started the run from it. */
  private async preview(project: Project, attended: boolean): Promise<boolean> {
    const preview = await (await import('../preview.ts')).loadPreview(project, this.flags);
    if (this.flags.json) printJson(preview.data);
    else if (!attended) printLines(previewLines(preview.data));
    else {
      const dashboard = await this.openDashboard(project, beforeAnyRun(preview.state()), preview);
      if ((await dashboard.choice()) === 'start') return true;
      dashboard.close();
    }
    return false;
  }

  private async work(first: Project, attended: boolean): Promise<number> {
    // The screen goes up first: loading the engine and opening the run take as long again.
    if (attended && !this.dashboard)
      await this.openDashboard(first, beforeAnyRun({ ...emptyState(), listing: firstLook(first) }), null);
    const { prepareLaunch } = await import('../launch.ts');
    let accept: string | null = null;
    for (let project = first; ; project = loadProject(this.flags)) {
      if (this.about) project.notices.push(this.about.notice);
      const stream = this.flags.json ? process.stderr : process.stdout;
      const print = project.settings.verbose ? (text: string) => void stream.write(text) : null;
      const launch = await prepareLaunch(project, this.flags, {
        attended,
        accept,
        print,
        resumeCommand: this.about?.command,
      });
      const { source } = launch;
      this.dashboard?.show(source);
      const unfollow = this.flags.json ? followJson(source) : attended || this.flags.quiet ? null : followPlain(source);

      this.launch = launch;
      const running = launch.run();
      if (this.wasInterrupted) launch.interrupt();
      const ended = await running;
      this.launch = null;
      unfollow?.();
      if (!ended) continue;

      const waitsForKey =
        ended.exitCode === EXIT_CODE.halted && !this.wasInterrupted && ended.halt?.kind !== 'Exception';
      const choice = waitsForKey ? await this.dashboard?.choice() : undefined;
      if (choice !== 'retry' && choice !== 'accept') return this.conclude(source, ended);
      accept = choice === 'accept' ? ended.task : null;
      if (choice === 'retry') this.flags = { ...this.flags, retryFailed: true };
    }
  }

  private conclude({ state, folder }: RunSource, { exitCode, halt }: RunEnd): number {
    this.dashboard?.close();
    if (halt && (exitCode === EXIT_CODE.cannotStart || this.isStdoutClosed)) complain(halt.reason);
    else if (!this.flags.json)
      printLines([...(this.flags.quiet ? [] : ['']), ...outcomeLines(state, outputWidth(), join(folder, REPORT_FILE))]);
    return exitCode;
  }

  private async openDashboard(project: Project, source: RunSource, preview: Preview | null): Promise<Dashboard> {
    const { Dashboard } = await import('../../ui/dashboard/dashboard.tsx');
    this.dashboard = new Dashboard(source, preview, {
      title: projectTitle(project),
      agentNote: this.about?.agentNote,
      interrupt: () => this.interrupt(),
    });
    return this.dashboard;
  }

  private interrupt(): void {
    this.wasInterrupted = true;
    this.launch?.interrupt();
    void import('../../adapters/git/user-git.ts').then(({ hurryUserGit }) => hurryUserGit());
  }

  private listen(): void {
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => {
        this.wasInterrupted = true;
        if (this.dashboard) this.dashboard.interrupt();
        else this.interrupt();
      });
    }
    process.stdout.on('error', (error) => {
      if (this.isStdoutClosed || this.wasInterrupted) return;
      this.isStdoutClosed = true;
      // A terminal that has gone is a hang-up.
      if (process.stdout.isTTY) this.interrupt();
      else
        this.launch?.fail(
          new HaltError({
            kind: 'Exception',
            reason: `Standard output was closed (${error.message}), so the run stopped.`,
            nextAction: 'Run the command again.',
            toType: [],
          }),
        );
    });
    process.on('uncaughtException', (error) => {
      this.dashboard?.close();
      if (this.launch) return this.launch.fail(error);
      complain(describeError(error));
      process.exit(EXIT_CODE.halted);
    });
  }
}

/** What is wrong with a checklist is said by the launch, which also knows where an earlier copy is. */
function firstLook(project: Project): ListedTask[] {
  try {
    return readChecklistOf(project, project.tasksFile).tasks.map(toListedTask);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}
