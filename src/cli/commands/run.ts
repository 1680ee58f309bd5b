import { join } from 'node:path';
import { checklistFile } from '../../adapters/store/checklist-file.ts';
import { parseChecklist } from '../../engine/checklist/parse.ts';
import { HaltError, UserError } from '../../engine/errors.ts';
import type { Preview } from '../../engine/report/preview.ts';
import type { EventOf, Listed } from '../../engine/run/events.ts';
import { REPORT_FILE } from '../../engine/run/file-names.ts';
import { EXIT, type Halt } from '../../engine/run/kinds.ts';
import { listed } from '../../engine/run/listing.ts';
import { emptyState } from '../../engine/run/state.ts';
import { isoTime } from '../../engine/text/format.ts';
import type { Dashboard } from '../../ui/dashboard/dashboard.tsx';
import { canShowDashboard } from '../../ui/dashboard/terminal.ts';
import { followJson, followPlain } from '../../ui/plain/follow.ts';
import { outputWidth, printJson, printLines } from '../../ui/plain/print.ts';
import { beforeAnyRun, type RunSource } from '../../ui/source.ts';
import { outcomeLines } from '../../ui/text/outcome.ts';
import { previewLines } from '../../ui/text/preview.ts';
import { complain, describeError } from '../exit.ts';
import type { Launch } from '../launch.ts';
import { type Flags, loadProject, type Project, projectTitle } from '../project.ts';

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
      if (project.settings.dryRun && !(await this.preview(project, attended))) return EXIT.done;
      return await this.work(project, attended);
    } catch (error) {
      this.dashboard?.close();
      const kind = error instanceof UserError ? 'CannotStart' : 'Exception';
      const halt: Halt =
        error instanceof HaltError
          ? error.halt
          : { kind, reason: describeError(error), nextAction: 'Put that right, then run the command again.' };
      const exitCode = error instanceof UserError ? EXIT.cannotStart : EXIT.halted;
      if (this.flags.json && !this.flags.dryRun)
        printJson({ type: 'run.ended', at: isoTime(Date.now()), outcome: 'halted', exitCode, halt });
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
        command: this.about?.command,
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

      const waitsForKey = ended.exitCode === EXIT.halted && !this.wasInterrupted && ended.halt?.kind !== 'Exception';
      const choice = waitsForKey ? await this.dashboard?.choice() : undefined;
      if (choice !== 'retry' && choice !== 'accept') return this.conclude(source, ended);
      accept = choice === 'accept' ? (source.state.current?.key ?? null) : null;
      if (choice === 'retry') this.flags = { ...this.flags, retryFailed: true };
    }
  }

  private conclude({ state, folder }: RunSource, { exitCode, halt }: EventOf<'run.ended'>): number {
    this.dashboard?.close();
    if (halt && (exitCode === EXIT.cannotStart || this.isStdoutClosed)) complain(halt.reason);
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
  }

  private listen(): void {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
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
          }),
        );
    });
    process.on('uncaughtException', (error) => {
      this.dashboard?.close();
      if (this.launch) return this.launch.fail(error);
      complain(describeError(error));
      process.exit(EXIT.halted);
    });
  }
}

/** What is wrong with a checklist is said by the launch, which also knows where an earlier copy is. */
function firstLook({ tasksFile, settings }: Project): Listed[] {
  try {
    return parseChecklist(checklistFile(tasksFile).read(), tasksFile, settings.checklist).tasks.map(listed);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}
