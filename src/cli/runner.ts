import { join } from 'node:path';
import { readChecklistOf } from '../adapters/store/project.ts';
import { toListedTask } from '../engine/checklist/listing.ts';
import type { Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { REPORT_FILE } from '../engine/log/file-names.ts';
import { EXIT_CODE, HaltError } from '../engine/log/halt.ts';
import { emptyState, type RunEnd, type RunState } from '../engine/log/state.ts';
import { type FoundPlan, searchForPlan } from '../engine/manage/find-plans.ts';
import type { Preview } from '../engine/run/preview.ts';
import { type AfterHalt, launchUntilOver, type Relaunch } from '../engine/run/relaunch.ts';
import type { FullScreen } from '../ui/dashboard/full-screen.tsx';
import { followJson, followPlain } from '../ui/plain/follow.ts';
import { outputWidth, printJson, printLines } from '../ui/plain/print.ts';
import { beforeAnyRun, type RunSource } from '../ui/source.ts';
import { outcomeLines } from '../ui/text/outcome.ts';
import { previewLines } from '../ui/text/preview.ts';
import { adapters } from './adapters.ts';
import { askToChoose, withFoundPlan } from './choose-plan.ts';
import { complain, describeError, reportFailedLaunch, STOP_SIGNALS } from './exit.ts';
import type { Launch } from './launch.ts';
import { type Flags, loadProject, projectTitle, wantsDashboard } from './project.ts';

export interface Demo {
  /** What it says of its agent, in short and in full. */
  agentNote: string;
  notice: string;
  /** The command that resumes it. */
  command: string;
  /** Stands in for the person. Returns how to stop. */
  answerQuestions(source: RunSource, isOnScreen: boolean): () => void;
}

/** The `run` command. It connects each launch to a screen or a stream, and to the signals of the process. */
export class Runner {
  /** Null unless somebody is watching at a terminal. */
  private screen: FullScreen | null = null;
  /** The launch that is under way. */
  private launch: Launch | null = null;
  /** That launch, or the last one, as the summary needs it. */
  private source: RunSource = beforeAnyRun(emptyState());
  private readonly interruption = new AbortController();
  private isStdoutClosed = false;
  private stopListening: (() => void) | null = null;

  constructor(
    private flags: Flags,
    private readonly demo?: Demo,
  ) {}

  async run(): Promise<number> {
    try {
      const given = loadProject(this.flags);
      this.stopListening = this.listenToProcess();
      const { unfinished, offers } = await searchForPlan(adapters, given);
      const plan = offers ? await this.chooseAmong(offers, given) : unfinished;
      if (plan === null) return EXIT_CODE.done;
      if (plan !== undefined) this.flags = withFoundPlan(this.flags, plan);
      const project = plan === undefined ? given : loadProject(this.flags);
      if (project.settings.dryRun || offers) {
        const wasStarted = await this.showPreview(project);
        if (!wasStarted) return EXIT_CODE.done;
      } else if (wantsDashboard(this.flags, project)) {
        // The screen goes up first: loading the engine and opening the run take as long again.
        await this.openScreen(project, taskListOf(project));
      }
      const ended = await launchUntilOver({
        launch: (relaunch) => this.launchOnce(relaunch),
        askAfterHalt: () => this.askAfterHalt(),
      });
      this.screen?.close();
      this.printOutcome(ended);
      return ended.exitCode;
    } catch (error) {
      this.screen?.close();
      return reportFailedLaunch(error, this.flags);
    } finally {
      // Another runner may follow, once a plan has been written or a round of a pull request has ended.
      if (this.flags.planning || this.flags.update) this.stopListening?.();
    }
  }

  /** Null if the operator leaves without choosing. */
  private async chooseAmong(offers: FoundPlan[], project: Project): Promise<string | null> {
    const [first] = offers;
    if (first && offers.length === 1 && project.settings.dryRun) return first.path;
    if (!wantsDashboard(this.flags, project)) throw askToChoose(offers);
    const { pickPlan } = await import('../ui/picker/pick-plan.tsx');
    return (await pickPlan(offers, this.interruption.signal))?.path ?? null;
  }

  private async openScreen(project: Project, state: RunState, preview?: Preview): Promise<FullScreen> {
    const { FullScreen } = await import('../ui/dashboard/full-screen.tsx');
    this.screen = new FullScreen({
      source: beforeAnyRun(state),
      preview,
      title: projectTitle(project),
      agentNote: this.demo?.agentNote,
      onQuit: () => this.interrupt(),
    });
    return this.screen;
  }

  /** Returns whether the operator started the run from it. */
  private async showPreview(project: Project): Promise<boolean> {
    const { loadPreview } = await import('./preview.ts');
    const preview = await loadPreview(project, this.flags);
    if (!wantsDashboard(this.flags, project)) {
      if (this.flags.json) printJson(preview.data);
      else printLines(previewLines(preview.data));
      return false;
    }
    const screen = await this.openScreen(project, preview.state(), preview);
    if ((await screen.waitForChoice()) === 'start') return true;
    screen.close();
    return false;
  }

  private async launchOnce({ retryFailed, accept, command }: Relaunch): Promise<RunEnd | null> {
    const { prepareLaunch } = await import('./launch.ts');
    const flags = retryFailed ? { ...this.flags, retryFailed } : this.flags;
    const project = loadProject(flags);
    if (this.demo) project.notices.push(this.demo.notice);
    const verboseStream = flags.json ? process.stderr : process.stdout;
    const launch = await prepareLaunch(project, flags, {
      attended: this.screen !== null,
      waitsForAnswers: this.screen !== null || this.demo !== undefined,
      accept,
      command,
      print: project.settings.verbose ? (text) => verboseStream.write(text) : null,
      resumeCommand: this.demo?.command,
      signal: this.interruption.signal,
    });
    this.launch = launch;
    this.source = launch.source;
    this.screen?.show(launch.source);
    const stopPrinting = this.printEvents(launch.source);
    const stopAnswering = this.demo?.answerQuestions(launch.source, this.screen !== null);
    const running = launch.run();
    if (this.interruption.signal.aborted) launch.interrupt();
    const ended = await running;
    stopPrinting?.();
    stopAnswering?.();
    this.launch = null;
    return ended;
  }

  /** Returns how to stop, unless nothing is to be printed. */
  private printEvents(source: RunSource): (() => void) | null {
    if (this.flags.json) return followJson(source);
    return this.screen || this.flags.quiet ? null : followPlain(source);
  }

  private async askAfterHalt(): Promise<AfterHalt> {
    if (!this.screen || this.interruption.signal.aborted) return 'quit';
    const choice = await this.screen.waitForChoice();
    return choice === 'start' ? 'quit' : choice;
  }

  private printOutcome({ exitCode, halt }: RunEnd): void {
    if (halt && (exitCode === EXIT_CODE.cannotStart || this.isStdoutClosed)) {
      complain(halt.reason);
      return;
    }
    // The plan itself is shown next.
    if (this.flags.json || (this.flags.planning && exitCode === EXIT_CODE.done)) return;
    if (!this.flags.quiet) printLines(['']);
    printLines(outcomeLines(this.source.state, outputWidth(), join(this.source.folder, REPORT_FILE)));
  }

  private interrupt(): void {
    this.interruption.abort();
    this.launch?.interrupt();
    void import('../adapters/git/git.ts').then(({ hurryGit }) => hurryGit());
  }

  /** Returns how to stop. */
  private listenToProcess(): () => void {
    const onSignal = (): void => (this.screen ? this.screen.quit() : this.interrupt());
    const onStdoutError = (error: Error): void => {
      if (this.isStdoutClosed || this.interruption.signal.aborted) return;
      this.isStdoutClosed = true;
      // A terminal that has gone is a hang-up.
      if (process.stdout.isTTY) onSignal();
      else this.launch?.fail(stdoutWasClosed(error));
    };
    const onException = (error: Error): void => {
      this.screen?.close();
      if (!this.launch) {
        complain(describeError(error));
        process.exit(EXIT_CODE.halted);
      }
      this.launch.fail(error);
    };
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    process.stdout.on('error', onStdoutError);
    process.on('uncaughtException', onException);
    return () => {
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
      process.stdout.off('error', onStdoutError);
      process.off('uncaughtException', onException);
    };
  }
}

const stdoutWasClosed = (error: Error): HaltError =>
  new HaltError({
    kind: 'Exception',
    reason: `Standard output was closed (${error.message}), so the run stopped.`,
    nextAction: 'Run the command again.',
    toType: [],
  });

/** For the first frame. What is wrong with a checklist is left to the launch, which knows where an earlier copy is. */
function taskListOf(project: Project): RunState {
  if (project.goal) return emptyState();
  try {
    return { ...emptyState(), listing: readChecklistOf(project, project.tasksFile).tasks.map(toListedTask) };
  } catch (error) {
    if (error instanceof UserError) return emptyState();
    throw error;
  }
}
