import { hurryGit } from '../adapters/git/git.ts';
import { newAddress } from '../adapters/socket/address.ts';
import type { Handover } from '../adapters/socket/background-runner.ts';
import type { Served } from '../adapters/socket/server.ts';
import { RunServer } from '../adapters/socket/server.ts';
import { forgetRefusedStart, saveRefusedStart } from '../adapters/store/refused-start.ts';
import { UserError } from '../engine/errors.ts';
import type { Command } from '../engine/log/commands.ts';
import { EXIT_CODE, HaltError } from '../engine/log/halt.ts';
import type { RunEnd } from '../engine/log/state.ts';
import { followJson, followPlain } from '../ui/plain/follow.ts';
import { approveUnread } from './approve-unread.ts';
import { answerForPerson, DEMO_NOTICE } from './demo-person.ts';
import { asComplaint, complain, describeError, onStopSignal, reportFailedLaunch } from './exit.ts';
import type { Launch, LaunchRequest } from './launch.ts';
import { prepareLaunch } from './launch.ts';
import type { Flags } from './project.ts';
import { loadProject } from './project.ts';
import { printSummary } from './summary.ts';

/** What a runner is to do. */
export interface Job {
  flags: Flags;
  /** What the person said on the screen of a halt. The launch begins with it. */
  first: Command | null;
}

/** The process that owns a run. It connects each launch to the socket, to its own output and to its signals. */
export class Runner {
  /** Null if there is no place for a socket. */
  private server: RunServer | null = null;
  /** The launch that is under way. */
  private launch: Launch | null = null;
  private readonly notices: string[] = [];
  private readonly interruption = new AbortController();
  private isStdoutClosed = false;
  private stateFolder: string | null = null;

  /** In the background, the command that started it shows the run, and a question waits for whoever attaches. */
  private constructor(private readonly isInBackground: boolean) {}

  /** Returns the exit code. */
  static async inForeground(flags: Flags): Promise<number> {
    const runner = new Runner(false);
    return runner.run({ flags, first: null }, async () => {
      try {
        await runner.listen(newAddress(), null);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        runner.notices.push(`No other command can steer this run, except to stop it. ${error.message}`);
      }
    });
  }

  /** `isConnected` resolves once the command that started it is connected, or has gone. */
  static inBackground(address: string, { token, job }: Handover<Job>, isConnected: Promise<unknown>): Promise<number> {
    const runner = new Runner(true);
    return runner.run(job, () => runner.listen(address, token).then(() => isConnected));
  }

  private async listen(address: string, token: string | null): Promise<void> {
    this.server = await RunServer.listen(address, { token, onInterrupt: () => this.interrupt() });
  }

  private async run(job: Job, openSocket: () => Promise<unknown>): Promise<number> {
    const stopListening = this.listenToProcess();
    const code = await openSocket()
      .then(() => this.carryOut(job))
      .catch((error: unknown) => {
        // Its starter may have been refused because another run is at work, of which `status` is to tell.
        if (!this.server?.hasStarter) this.keepReason(describeError(error));
        return reportFailedLaunch(error, job.flags);
      });
    await this.server?.close(code);
    // Another runner may follow, once a plan has been written or a round of a pull request has ended.
    if (job.flags.planning || job.flags.update) stopListening();
    return code;
  }

  private async carryOut({ flags, first }: Job): Promise<number> {
    const { planning, runsPlan, firstTask, ...ofRun } = flags;
    const code = await this.launchUntilEnded(flags, first);
    if (code !== EXIT_CODE.done || (!runsPlan && firstTask === undefined)) return code;
    if (runsPlan) await approveUnread(ofRun);
    return this.launchUntilEnded({ ...ofRun, retryFailed: ofRun.retryFailed && firstTask === undefined }, null);
  }

  private async launchUntilEnded(flags: Flags, first: Command | null): Promise<number> {
    const accept = first?.type === 'accept' ? first.task : null;
    for (let command = accept === null ? first : null; ; command = null) {
      const launch = await this.prepare(flags, { accept, command });
      const ended = await this.follow(launch, flags);
      if (!ended) continue;
      this.printOutcome(launch, ended, flags);
      return ended.exitCode;
    }
  }

  private prepare(flags: Flags, said: Pick<LaunchRequest, 'accept' | 'command'>): Promise<Launch> {
    const project = loadProject(flags);
    this.stateFolder = project.stateFolder;
    forgetRefusedStart(project.stateFolder);
    const isDemo = flags.demoCommand !== undefined;
    project.notices.push(...this.notices, ...(isDemo ? [DEMO_NOTICE] : []));
    const verboseStream = flags.json ? process.stderr : process.stdout;
    return prepareLaunch(project, flags, {
      ...said,
      attended: this.isInBackground,
      waitsForAnswers: this.isInBackground || isDemo,
      socket: this.server?.address ?? null,
      isWatched: () => this.server?.isWatched ?? false,
      print: project.settings.verbose && !this.isInBackground ? (text) => verboseStream.write(text) : null,
      signal: this.interruption.signal,
    });
  }

  /** Null if the launch must be made again, with the settings read anew. */
  private async follow(launch: Launch, flags: Flags): Promise<RunEnd | null> {
    const { served } = launch;
    this.launch = launch;
    this.server?.serve(served);
    const stopPrinting = this.printEvents(served, flags);
    const stopAnswering = flags.demoCommand === undefined ? null : answerForPerson(served, this.isInBackground);
    const running = launch.run();
    if (this.interruption.signal.aborted) launch.interrupt();
    const ended = await running;
    stopPrinting?.();
    stopAnswering?.();
    this.launch = null;
    return ended;
  }

  /** Returns how to stop, unless nothing is to be printed. */
  private printEvents(served: Served, { json, quiet }: Flags): (() => void) | null {
    if (this.isInBackground) return null;
    if (json) return followJson(served);
    return quiet ? null : followPlain(served);
  }

  private printOutcome({ served, folder }: Launch, { exitCode, halt }: RunEnd, flags: Flags): void {
    if (halt && exitCode === EXIT_CODE.cannotStart) this.keepReason(halt.reason);
    if (halt && (exitCode === EXIT_CODE.cannotStart || this.isStdoutClosed)) complain(halt.reason);
    else if (!this.isInBackground) printSummary(served.state, folder, flags);
  }

  /** For `status` and `attach`, which would otherwise show only the run before, such as the one that wrote the plan. */
  private keepReason(reason: string): void {
    if (this.isInBackground && this.stateFolder !== null)
      saveRefusedStart(this.stateFolder, { at: Date.now(), reason: asComplaint(reason) });
  }

  private interrupt(): void {
    this.interruption.abort();
    this.launch?.interrupt();
    hurryGit();
  }

  /** Returns how to stop. */
  private listenToProcess(): () => void {
    const onStdoutError = (error: Error): void => {
      if (this.isStdoutClosed || this.isInBackground || this.interruption.signal.aborted) return;
      this.isStdoutClosed = true;
      // A terminal that has gone is a hang-up.
      if (process.stdout.isTTY) this.interrupt();
      else this.launch?.fail(stdoutWasClosed(error));
    };
    const onException = (error: Error): void => {
      if (!this.launch) {
        complain(describeError(error));
        process.exit(EXIT_CODE.halted);
      }
      this.launch.fail(error);
    };
    const stopHearingSignals = onStopSignal(() => this.interrupt());
    process.stdout.on('error', onStdoutError);
    process.on('uncaughtException', onException);
    return () => {
      stopHearingSignals();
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
