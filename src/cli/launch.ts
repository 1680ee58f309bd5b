import { invocationOf } from '../adapters/agents/invocation.ts';
import { keepAwake } from '../adapters/host/keep-awake.ts';
import { type LogFileOptions, logEvent, openLogFiles } from '../adapters/host/log-files.ts';
import { Notifier } from '../adapters/host/notifier.ts';
import { diagnostics, sendDiagnosticsTo } from '../adapters/process/diagnostics.ts';
import type { Served } from '../adapters/socket/server.ts';
import { JournalReader } from '../adapters/store/journal.ts';
import { claimOfChecklist } from '../adapters/store/lock.ts';
import { LiveOutputs } from '../adapters/store/output-feed.ts';
import { readChecklistOf } from '../adapters/store/project.ts';
import { findFullDisk } from '../adapters/store/room.ts';
import { runIds, usersStateFolder } from '../adapters/store/runs.ts';
import { WorkspaceLock } from '../adapters/workspace/workspace-lock.ts';
import { needsOf } from '../engine/checklist/needs.ts';
import { checklistName, type Project } from '../engine/checklist/project.ts';
import { findItem, remainingTasks } from '../engine/checklist/select.ts';
import { DiskFullError, isDiskFull } from '../engine/errors.ts';
import { assertWasApproved } from '../engine/goal/approval.ts';
import { recordOf } from '../engine/goal/plan-record.ts';
import { flagsFile } from '../engine/log/file-names.ts';
import { EXIT_CODE, HaltError } from '../engine/log/halt.ts';
import { activeTasks } from '../engine/log/queries.ts';
import type { RunEnd } from '../engine/log/state.ts';
import { resumeOptions } from '../engine/manage/kept-options.ts';
import { discardRun, type OpenedRun, openRun } from '../engine/manage/open.ts';
import type { RunFolders } from '../engine/manage/ports.ts';
import { Engine } from '../engine/run/engine.ts';
import type { LaunchAdapters, LaunchOptions } from '../engine/run/ports.ts';
import { labelOutput } from '../ui/text/lanes.ts';
import { adapters } from './adapters.ts';
import { complain } from './exit.ts';
import type { Flags } from './project.ts';
import { flagsToRepeat } from './project.ts';
import { launchOptions, type Wiring, wireFolders, wireLaunch, withSandbox } from './wire.ts';

/** One start of the engine on a run. */
export interface Launch {
  served: Served;
  folder: string;
  /** Resolves when the report is written, the notification sent and the lock released. Null means: launch again. */
  run(): Promise<RunEnd | null>;
  /** Stops; the second time, without a grace period. */
  interrupt(): void;
  fail(error: unknown): void;
}

export interface LaunchRequest extends Pick<LaunchOptions, 'attended' | 'waitsForAnswers' | 'accept' | 'command'> {
  /** Where `--verbose` output goes. */
  print: ((text: string) => void) | null;
  /** Where the runner's clients reach it. Null if it has no socket. */
  socket: string | null;
  /** Whether a person has a dashboard open. */
  isWatched(): boolean;
  /** Cuts the trial of the sandbox short. */
  signal?: AbortSignal;
  /** Gives the engine other ports or options than the usual ones, such as a clock that does not wait. */
  adapt?(usual: EngineParts, wiring: Wiring): Promise<EngineParts>;
}

interface EngineParts {
  ports: RunFolders & LaunchAdapters;
  options: LaunchOptions;
}

/** Takes the lock, opens the unfinished run or a new one, and readies an engine on it. */
export async function prepareLaunch(project: Project, flags: Flags, request: LaunchRequest): Promise<Launch> {
  const assertChecklist = (): void => {
    if (project.goal) return;
    const checklist = readChecklistOf(project, project.tasksFile);
    needsOf(checklist);
    if (flags.task !== undefined) findItem(checklist, flags.task);
  };
  const isNothingLeft = (): boolean => {
    const checklist = readChecklistOf(project, project.tasksFile);
    const { generated, isAudited } = recordOf(adapters.plans, project);
    const isAuditDue = flags.audit ?? (Boolean(generated) && !isAudited);
    return (
      !isAuditDue &&
      remainingTasks(checklist, flags.task === undefined ? null : findItem(checklist, flags.task)).length === 0
    );
  };
  // These come before the lock, so that a mistyped flag or path leaves no state folder behind.
  invocationOf(project.settings.terminal.agent, project.settings, project.workspace);
  if (runIds(project.stateFolder).length === 0) assertChecklist();
  if (!project.goal) assertWasApproved(adapters, project);

  const lock = await WorkspaceLock.acquire(project, [claimOfChecklist(checklistName(project))]);
  if (request.socket !== null) lock.listensAt(request.socket);
  let run: OpenedRun | undefined;
  try {
    run = await openRun(adapters, project, lock, { assertChecklist, isNothingLeft });
    return await launchOn(run, { project, lock, flags, request });
  } catch (error) {
    const folders = [project.stateFolder, project.workspace, usersStateFolder()];
    const fullFolder = error instanceof HaltError ? null : findFullDisk(folders, isDiskFull(error));
    if (run?.isNew) await discardRun(adapters, run.paths, lock);
    await lock.release();
    throw fullFolder === null ? error : new DiskFullError(fullFolder);
  }
}

async function launchOn(
  { paths, state, isNew }: OpenedRun,
  { project, lock, flags, request }: { project: Project; lock: WorkspaceLock; flags: Flags; request: LaunchRequest },
): Promise<Launch> {
  const { settings } = project;
  const { print } = request;
  const monitor = new LiveOutputs(print && ((text, file) => print(labelOutput(state, file, text))));
  const kept = project.goal ? {} : resumeOptions(project, flags, state);
  const prefix = state.started?.prefix ?? '';
  const wiring = await withSandbox({ project, paths, prefix, lock, monitor, isWatched: request.isWatched }, request);
  const usual = launchOptions(wiring, { ...flags, ...kept });
  const { accept, command, attended, waitsForAnswers } = request;
  const commits = settings.git.commit || paths.worktree !== null;
  const folders = await wireFolders(wiring, state, commits, settings.jobs);
  const flagsDigest = folders.files.writeSealed(flagsFile(lock.launchId), flagsToRepeat(flags, project));
  const options = { ...usual, kept, accept, command, attended, waitsForAnswers, flagsDigest };
  const usualParts = { ports: { ...folders, ...wireLaunch(wiring, folders, state) }, options };
  const parts = (await request.adapt?.(usualParts, wiring)) ?? usualParts;
  const engine = new Engine(parts.ports, settings, parts.options, state);

  logForDiagnosis(engine, { runFolder: paths.runFolder, mask: lock.secrets.mask, verbose: settings.verbose });
  diagnostics.info({ child: lock.supervisor.watchdogPid }, 'watchdog');
  const agentsQuestion = waitsForAnswers || (settings.keepGoing && !project.goal);
  const goesOnAfter = { agentsQuestion, checklistQuestion: attended };
  const { command: notify } = settings.notify;
  const notifier = new Notifier(notify, project.workspace, lock.supervisor, goesOnAfter, (problem) => {
    diagnostics.warn({}, problem);
    complain(problem);
  });
  engine.on('event', (event) => {
    const isOnlyHalfWay = ((project.goal && flags.yes) || flags.firstTask) && state.ended?.outcome === 'completed';
    if (!isOnlyHalfWay) notifier.hear(event, state, paths.runFolder);
  });
  const traces = settings.otel.enabled ? await traceRun(engine) : null;
  let wasInterrupted = false;

  return {
    folder: paths.runFolder,
    served: {
      state,
      get liveOutputs() {
        return monitor.current;
      },
      send: (command, source, receipt) => engine.send(command, source, receipt),
      owns: (pid) => lock.supervisor.owns(pid),
      subscribe(listener) {
        engine.on('event', listener);
        return () => engine.off('event', listener);
      },
    },
    async run() {
      // The first events were logged before anybody listened.
      if (isNew) new JournalReader(paths.runFolder).read((event) => engine.emit('event', event));
      const letSleep = settings.keepAwake ? keepAwake((problem) => engine.notice(mayFallAsleep(problem))) : null;
      const ended = await engine.start().finally(letSleep);
      if (activeTasks(state).some((task) => task.state === 'verified')) await lock.supervisor.endHooks();
      await Promise.all([notifier.finished(), traces?.finish()]);
      sendDiagnosticsTo(null);
      if (isNew && ended?.exitCode === EXIT_CODE.cannotStart && state.tasks.size === 0)
        await discardRun(adapters, paths, lock);
      await lock.release();
      return ended;
    },
    interrupt() {
      if (wasInterrupted) lock.supervisor.skipGracePeriod();
      wasInterrupted = true;
      engine.send({ type: 'stop' }, 'terminal');
    },
    fail: (error) => engine.fail(error),
  };
}

async function traceRun(engine: Engine): Promise<{ finish(): Promise<void> }> {
  const { RunTraces } = await import('../adapters/host/traces.ts');
  const { openExporter } = await import('../adapters/host/trace-exporter.ts');
  const exporter = await openExporter((problem) => {
    const message = `Traces could not be sent (${problem}). The run goes on without them.`;
    if (engine.state.ended) complain(message);
    else engine.notice(message);
  });
  const traces = new RunTraces(engine.state, exporter);
  engine.on('event', (event) => traces.hear(event));
  return traces;
}

const mayFallAsleep = (problem: string): string =>
  `The machine may sleep during the run: ${problem}. keepAwake: false hides this.`;

function logForDiagnosis(engine: Engine, options: Omit<LogFileOptions, 'taskFolders'>): void {
  const taskFolders = (): string[] => activeTasks(engine.state).map(({ folder }) => folder);
  sendDiagnosticsTo(openLogFiles({ ...options, taskFolders }));
  engine.on('transition', (transition) => diagnostics.debug(transition, 'state'));
  engine.on('fault', (error) => diagnostics.error({ err: error }, 'fault'));
  engine.on('event', logEvent);
}
