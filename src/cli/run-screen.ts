import type { RunnerExit } from '../adapters/socket/background-runner.ts';
import { runInBackground } from '../adapters/socket/background-runner.ts';
import type { FollowedRun } from '../adapters/socket/followed-run.ts';
import { RunClient } from '../adapters/socket/run-client.ts';
import { dropComments, putComment, readComments } from '../adapters/store/comments-file.ts';
import { LookKeeper, readLastLook } from '../adapters/store/last-look-file.ts';
import { readChecklistOf } from '../adapters/store/project.ts';
import { toListedTask } from '../engine/checklist/listing.ts';
import type { Project } from '../engine/checklist/project.ts';
import { UserError } from '../engine/errors.ts';
import { withChecklistOf } from '../engine/land/run-paths.ts';
import type { Command } from '../engine/log/commands.ts';
import { describeRejection } from '../engine/log/commands.ts';
import { EXIT_CODE } from '../engine/log/halt.ts';
import { exitCodeOf, unfinishedUpdate } from '../engine/log/queries.ts';
import type { RunState } from '../engine/log/state.ts';
import { emptyState } from '../engine/log/state.ts';
import { revisionOfComments } from '../engine/manage/comments.ts';
import type { Preview } from '../engine/run/preview.ts';
import { plainText } from '../engine/text/clean.ts';
import type { FullScreenOptions } from '../ui/dashboard/full-screen.tsx';
import { FullScreen } from '../ui/dashboard/full-screen.tsx';
import type { Choice } from '../ui/dashboard/screen.ts';
import { printLines } from '../ui/plain/print.ts';
import type { RunSource } from '../ui/source.ts';
import { beforeAnyRun } from '../ui/source.ts';
import { unsentCommentsLines } from '../ui/text/needs.ts';
import { recapOf } from '../ui/text/recap.ts';
import type { RunResult } from './background.ts';
import { describeRefusedStart, interruptRunner, leavingLines, passOn } from './background.ts';
import { asComplaint, describeError, onStopSignal } from './exit.ts';
import type { Flags } from './project.ts';
import { projectTitle } from './project.ts';
import type { Job } from './runner.ts';
import { printSummary } from './summary.ts';
import type { ChosenRun } from './tell-run.ts';
import { assertIsPerson, tellRun } from './tell-run.ts';

/** So that the first keys are not lost, the dashboard waits this long for a live run's socket. */
const MAX_CONNECT_MS = 1500;

/** The dashboard as a client. It sends what the person does to the run's runner, and starts one if none is at work. */
export class RunScreen {
  private readonly screen: FullScreen;
  private readonly over: Promise<'closed' | 'left' | 'merge'>;
  private end: (how: 'closed' | 'left' | 'merge') => void = () => {};
  private readonly interruption = new AbortController();
  /** A runner is being started from here, or is at work. */
  private isStarting = false;
  /** How the last runner ended, if it was started from here and its ending is the command's. */
  private exit: RunnerExit | null = null;
  /** What earlier runners have printed. */
  private said = '';
  private launchCount = 0;
  /** The runner that is at work is the one that the command was typed for, so its refusal ends the command. */
  private isFirstStart = false;
  /** The person has gone on with a halted update from here, and the merge is what they will want next. */
  private isLanding = false;
  private fault: unknown;
  private readonly closing = new AbortController();
  private isFollowingBase = false;
  private readonly looks: LookKeeper;

  /** Runs a plan. `q` stops it, and the screen closes by itself when it is done. */
  static start(project: Project, flags: Flags, preview: Preview | null): Promise<RunResult> {
    const client = new RunClient(project.stateFolder, 'dashboard');
    const source = beforeAnyRun(preview?.state() ?? taskListOf(project));
    const session = new RunScreen(project, flags, client, { source, preview, isStarter: true, recap: null });
    if (!preview) session.choose('start');
    return session.untilOver();
  }

  /** `refusal` is that of the merge which was just asked for. Unless the person then goes on, the command ends with it. */
  static async attach(project: Project, flags: Flags, runId: string, refusal?: UserError): Promise<RunResult> {
    const client = new RunClient(project.stateFolder, 'dashboard');
    const source = await client.open(runId, MAX_CONNECT_MS);
    const reason =
      refusal &&
      asComplaint(refusal.message)
        .split('\n')[0]
        ?.replace(/type: agy-runner merge \S+$/, 'press m.');
    const [refused, look] = [reason ?? describeRefusedStart(project), readLastLook(source.folder)];
    const recapNow = ({ state, alive, folder }: RunSource): string | null =>
      refused ?? recapOf(state, folder === source.folder ? look : null, alive, Date.now());
    const recap = recapNow(source) === null ? null : recapNow;
    const ofRun = withChecklistOf(project, source.state);
    const session = new RunScreen(ofRun, flags, client, { source, preview: null, isStarter: false, recap });
    session.listenTo(source);
    return session.untilOver(refusal);
  }

  private constructor(
    private readonly project: Project,
    private readonly flags: Flags,
    private readonly client: RunClient,
    private readonly opening: Pick<FullScreenOptions, 'source' | 'preview' | 'isStarter' | 'recap'>,
  ) {
    this.looks = new LookKeeper(opening.recap === null ? Date.now() : 0);
    this.over = new Promise((resolve) => {
      this.end = resolve;
    });
    this.screen = new FullScreen({
      ...opening,
      title: projectTitle(project),
      agentNote: flags.demoCommand === undefined ? undefined : 'simulated',
      onSend: (command) => this.attempt(() => this.send(command)),
      onChoose: (choice) => this.choose(choice),
      onComment: (comment) => this.attempt(async () => putComment(this.run().folder, comment)),
      readComments,
      onKey: () => this.looks.noteKey(client.run),
    });
    client.on('run', (run) => {
      this.exit = null;
      this.launchCount++;
      this.screen.show(run);
      this.listenTo(run);
    });
  }

  private listenTo(run: FollowedRun): void {
    this.looks.noteShown(run);
    this.followBaseOnceAtRest(run).catch(this.fail);
    run.subscribe((event) => {
      const isRefusal = event.type === 'run.ended' && event.exitCode === EXIT_CODE.cannotStart;
      if (isRefusal && this.isFirstStart) this.screen.showLeaving();
    });
    run.onChange(() => {
      this.looks.noteShown(run);
      this.closeIfDone();
      this.followBaseOnceAtRest(run).catch(this.fail);
    });
  }

  private async untilOver(refusal?: UserError): Promise<RunResult> {
    const leave = (): void => this.end('left');
    const stopHearingSignals = onStopSignal((signal) => (signal === 'SIGHUP' ? leave() : this.screen.quit()));
    // These are a hang-up too.
    process.stdout.on('error', leave);
    process.stdin.on('end', leave);
    process.on('uncaughtException', this.fail);
    this.client.follow().catch(this.fail);
    const how = await this.over;
    this.closing.abort();
    this.screen.close();
    this.client.close();
    stopHearingSignals();
    process.stdout.off('error', leave);
    process.stdin.off('end', leave);
    process.off('uncaughtException', this.fail);
    process.stderr.write(this.said);
    if (how === 'merge') return this.merge();
    const result = this.sayHowItStands();
    if (this.fault) throw this.fault;
    if (refusal && this.launchCount === 0 && !this.run().state.merged) throw refusal;
    return how === 'left' ? how : result;
  }

  /** It runs on the normal screen. After a refusal the dashboard is back, since its keys are the way on. */
  private async merge(): Promise<RunResult> {
    const { runId } = this.run();
    let wasStopped = false;
    onStopSignal(() => {
      wasStopped = true;
    });
    try {
      return await (await import('./commands/merge.ts')).merge(this.flags, runId);
    } catch (error) {
      if (!(error instanceof UserError) || wasStopped) throw error;
      return RunScreen.attach(this.project, this.flags, runId, error);
    }
  }

  private async followBaseOnceAtRest({ state, alive }: FollowedRun): Promise<void> {
    if (this.isFollowingBase || alive || !state.started?.worktree) return;
    this.isFollowingBase = true;
    const { signal } = this.closing;
    const warn = (message: string): void => (signal.aborted ? undefined : this.screen.settle(message));
    return (await import('./base-now.ts')).followBase(this.project, this.client, warn, signal);
  }

  private readonly fail = (error: unknown): void => {
    this.fault ??= error;
    this.end('left');
  };

  private sayHowItStands(): RunResult {
    const { run } = this.client;
    const { isStarter } = this.opening;
    const code = this.exit ? passOn(this.exit) : run && exitCodeOf(run.state);
    const goesOn = this.isStarting || (run?.alive && !run.state.ended);
    if (goesOn) printLines(leavingLines(run?.state ?? emptyState(), this.project, this.flags));
    else if (run && isStarter && code !== EXIT_CODE.cannotStart) printSummary(run.state, run.folder, this.flags);
    if (run) printLines(unsentCommentsLines(readComments(run.folder).length));
    return goesOn ? 'left' : (isStarter && code) || EXIT_CODE.done;
  }

  private choose(choice: Choice): void {
    const { run } = this.client;
    this.isLanding ||= Boolean(run?.state.ended && unfinishedUpdate(run.state));
    if (choice === 'quit') this.quit();
    else if (choice === 'background') this.end('left');
    else if (choice === 'merge') void this.untilRunnerHasGone().then(() => this.end('merge'));
    else if (choice === 'start') this.attempt(() => this.startRunner(async () => ({ flags: this.flags, first: null })));
    else if (choice === 'revise') this.attempt(() => this.sendComments());
    else
      this.attempt(() =>
        this.startRunner(async () => (await import('./go-on.ts')).jobToGoOn(this.flags, this.chosen(), choice)),
      );
  }

  private quit(): void {
    const { client, isStarting } = this;
    const isLive = isStarting || (client.connection !== null && !client.connection.objection);
    if (this.opening.isStarter && isLive) interruptRunner(client, this.interruption);
    else this.end('closed');
  }

  private async send(command: Command): Promise<void> {
    if (await this.client.connection?.send(command)) return;
    if (command.type !== 'hint' && command.type !== 'answer')
      throw new UserError(describeRejection({ command, reason: 'the run had just ended' }));
    await tellRun(this.chosen(), command);
  }

  private async sendComments(): Promise<void> {
    const { folder } = this.run();
    const comments = readComments(folder);
    const command = revisionOfComments(comments);
    const outcome = await this.client.connection?.send(command);
    if (outcome?.refusal) throw new UserError(describeRejection({ command, reason: outcome.refusal }));
    if (outcome) {
      dropComments(folder, comments);
      this.screen.settle('The run has your comments, and will deal with them after its other tasks.');
      return;
    }
    await this.startRunner(async () => {
      const job = await (await import('./go-on.ts')).jobToGoOn(this.flags, this.chosen(), command);
      dropComments(folder, comments);
      return job;
    });
  }

  /** `prepare` is called once no runner is at work, and may take the lock itself. */
  private async startRunner(prepare: () => Promise<Job>): Promise<void> {
    await this.untilRunnerHasGone();
    const launchesBefore = this.launchCount;
    if (this.interruption.signal.aborted) return this.end('closed');
    this.isStarting = true;
    this.isFirstStart = this.opening.isStarter && launchesBefore === 0;
    try {
      const exit = await runInBackground(this.client, await prepare(), this.interruption.signal);
      await this.client.look();
      const wasRefused = exit.code === EXIT_CODE.cannotStart || this.launchCount === launchesBefore;
      if ((wasRefused && this.isFirstStart) || (this.opening.isStarter && !this.staysOpen())) this.exit = exit;
      else if (wasRefused) this.screen.settle(exit.stderr.replace(/^agy-runner: /, '') || 'The runner was killed.');
      else this.said += exit.stderr;
    } finally {
      this.isStarting = false;
    }
    this.closeIfDone();
  }

  /** The launch may still be busy with `notify.command` when the person chooses. */
  private async untilRunnerHasGone(): Promise<void> {
    await this.client.connection?.closed;
  }

  private closeIfDone(): void {
    const { run } = this.client;
    const isIdle = !this.isStarting && run !== null && !run.alive;
    if (this.exit || (this.opening.isStarter && isIdle && !this.staysOpen())) this.end('closed');
  }

  /** Whether the person has something to do on the screen of a run that has ended. */
  private staysOpen(): boolean {
    const ended = this.client.run?.state.ended;
    if (!ended || this.interruption.signal.aborted) return false;
    if (ended.halt) return ended.halt.kind !== 'Exception';
    return ended.outcome === 'completed' && (this.screen.isReviewing || this.isLanding);
  }

  /** What goes wrong is said on the screen, which stays. */
  private attempt(action: () => Promise<void>): void {
    action().catch((error: unknown) => {
      if (this.client.run) return this.screen.settle(describeError(error));
      this.exit = {
        code: EXIT_CODE.cannotStart,
        stdout: '',
        stderr: `agy-runner: ${plainText(describeError(error))}\n`,
      };
      this.end('closed');
    });
  }

  private run(): FollowedRun {
    if (!this.client.run) throw new UserError('The run has not started yet.');
    return this.client.run;
  }

  private chosen(): ChosenRun {
    const { runId, state } = this.run();
    assertIsPerson();
    return { project: withChecklistOf(this.project, state), runId, state };
  }
}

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
