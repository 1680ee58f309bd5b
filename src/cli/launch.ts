import { mkdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { invocationOf } from '../adapters/agents/invocation.ts';
import { locateRepository } from '../adapters/git/locate.ts';
import { Notifier } from '../adapters/process/notifier.ts';
import { checklistFile } from '../adapters/store/checklist-file.ts';
import { diagnosticLog } from '../adapters/store/diagnostics.ts';
import { JournalReader } from '../adapters/store/journal.ts';
import { fileAccess } from '../adapters/store/run-files.ts';
import { newRunId, runIds } from '../adapters/store/runs.ts';
import { parseChecklist } from '../engine/checklist/parse.ts';
import { findBox } from '../engine/checklist/select.ts';
import { UserError } from '../engine/errors.ts';
import type { Live, Monitor } from '../engine/ports.ts';
import type { RunOptions } from '../engine/run/context.ts';
import { Engine } from '../engine/run/engine.ts';
import { type EventOf, FORMAT_VERSION, type RunEvent } from '../engine/run/events.ts';
import { apply } from '../engine/run/fold.ts';
import { EXIT } from '../engine/run/kinds.ts';
import type { RunSource } from '../ui/source.ts';
import { complain } from './exit.ts';
import { Hold } from './hold.ts';
import { checklistName, copyChecklistIn, findResumable, type Place, placeOf } from './place.ts';
import { NOT_A_REPOSITORY } from './ports.ts';
import type { Flags, Project } from './project.ts';

export interface Launch {
  source: RunSource;
  /** Resolves when the report is written, the notification sent and the lock released. Null means: launch again. */
  run(): Promise<EventOf<'run.ended'> | null>;
  /** Stops; the second time, without a grace period. */
  interrupt(): void;
  fail(error: unknown): void;
}

export interface Launching extends Pick<RunOptions, 'attended' | 'accept'> {
  /** Where `--verbose` output goes. */
  print: ((text: string) => void) | null;
  /** The command that resumes the run, if it is not the one that was typed. */
  command?: string;
}

/** Takes the lock, opens the unfinished run or a new one, and readies an engine on it. */
export async function prepareLaunch(project: Project, flags: Flags, launching: Launching): Promise<Launch> {
  invocationOf(project.settings.terminal.agent, project.settings, project.workspace);
  // A mistyped path should not leave a state folder behind.
  if (runIds(project.stateFolder).length === 0) assertChecklist(project, flags);
  const hold = await Hold.take(project);
  let fresh: Place | null = null;
  try {
    const resumed = await findResumable(project);
    const started = resumed?.state.started;
    if (!started) fresh = await placeForNewRun(project, flags);
    const place = fresh ?? placeOf(project, started?.runId ?? '', started?.worktree ?? null);
    const reader = resumed ?? new JournalReader(place.folder);
    if (fresh) {
      mkdirSync(place.folder, { mode: 0o700 });
      const { runId, worktree } = place;
      const first = {
        type: 'run.started',
        version: FORMAT_VERSION,
        runId,
        workspace: project.workspace,
        tasksFile: checklistName(project),
        worktree,
      } as const;
      apply(reader.state, hold.openJournal(place, reader).append(first));
    }
    hold.watchOver(place);
    await enterWorktree(project, place);
    return await launchOn({ project, place, reader, hold, isFresh: fresh !== null }, flags, launching);
  } catch (error) {
    await hold.release();
    if (fresh) await discard(fresh);
    throw error;
  }
}

function assertChecklist({ tasksFile, settings }: Project, { task }: Flags): void {
  const checklist = parseChecklist(checklistFile(tasksFile).read(), tasksFile, settings.checklist);
  if (task !== undefined) findBox(checklist, task);
}

async function placeForNewRun(project: Project, flags: Flags): Promise<Place> {
  const runId = newRunId(project.stateFolder);
  if (runIds(project.stateFolder).length > 0) assertChecklist(project, flags);
  if (!project.settings.git.worktree) return placeOf(project, runId, null);
  const location = await locateRepository(project.workspace);
  if (!location) throw new UserError(`--worktree ${NOT_A_REPOSITORY}`);
  const { planWorktree } = await import('../adapters/git/worktree.ts');
  return placeOf(project, runId, await planWorktree(location, runId));
}

async function enterWorktree(project: Project, place: Place): Promise<void> {
  if (!place.worktree) return;
  const { ensureWorktree } = await import('../adapters/git/worktree.ts');
  const companions = checklistFile(project.tasksFile)
    .companions()
    .filter((path) => path.startsWith(place.worktree?.repository ?? ''));
  await ensureWorktree(place.worktree, [
    ...project.settings.git.copyFiles.map((name) => resolve(project.workspace, name)),
    ...companions,
  ]);
  mkdirSync(place.workspace, { recursive: true });
  copyChecklistIn(project, place);
}

/** A run that never got as far as its first task leaves nothing behind. */
async function discard({ folder, worktree }: Place): Promise<void> {
  if (worktree) await (await import('../adapters/git/worktree.ts')).removeWorktree(worktree);
  rmSync(folder, { recursive: true, force: true });
}

interface Opened {
  project: Project;
  place: Place;
  reader: JournalReader;
  hold: Hold;
  isFresh: boolean;
}

async function launchOn(
  { project, place, reader, hold, isFresh }: Opened,
  flags: Flags,
  { attended, accept, print, command }: Launching,
): Promise<Launch> {
  const { settings } = project;
  const { state } = reader;
  let live: Live | null = null;
  const monitor: Monitor = {
    isPrinting: print !== null,
    print: print ?? (() => {}),
    show(shown) {
      live = shown;
    },
  };
  const { ports, options } = await hold.connect(place, reader, flags, monitor, attended);
  const engine = new Engine(ports, settings, { ...options, accept, command: command ?? options.command }, state);
  const log = diagnosticLog(place.folder, () => state.current?.folder, hold.secrets.mask, settings.verbose);
  const notifier = new Notifier(settings.notify.command, project.workspace, hold.supervisor, (problem) => {
    log.warn(problem);
    complain(problem);
  });
  engine.on('step', (step) => log.debug({ step }, 'entering'));
  engine.on('fault', (error) => log.error({ err: error }, 'fault'));
  engine.on('event', (event) => {
    log.info(event.type === 'checklist.read' ? {} : { event }, event.type);
    notifier.hear(event, place);
  });
  let interrupts = 0;

  return {
    source: {
      ...fileAccess(place.folder),
      state,
      folder: place.folder,
      alive: true,
      get live() {
        return live;
      },
      get pauseRequested() {
        return engine.pauseRequested;
      },
      send: (command) => engine.send(command),
      subscribe(listener: (event: RunEvent) => void) {
        engine.on('event', listener);
        return () => engine.off('event', listener);
      },
    },
    async run() {
      if (isFresh && state.started) engine.emit('event', state.started);
      const ended = await engine.start();
      if (state.current?.state === 'verified') await hold.supervisor.endHooks();
      await notifier.finished();
      if (isFresh && ended?.exitCode === EXIT.cannotStart && state.tasks.size === 0) await discard(place);
      await hold.release();
      return ended;
    },
    interrupt() {
      if (interrupts++ > 0) hold.supervisor.hurry();
      engine.send('stop');
    },
    fail: (error) => engine.fail(error),
  };
}
