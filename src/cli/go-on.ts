import { resolve } from 'node:path';
import { messageOf, UserError } from '../engine/errors.ts';
import type { Command } from '../engine/log/commands.ts';
import { flagsFile } from '../engine/log/file-names.ts';
import { resumeCommandOf } from '../engine/log/queries.ts';
import { isMergedForGood } from '../engine/manage/stopped-run.ts';
import { adapters } from './adapters.ts';
import {
  addToStoppedRun,
  assertIsNewest,
  filesOfRun,
  flagsForAddedTask,
  flagsForMoreWork,
  flagsForUpdate,
  flagsOfRun,
} from './later-launch.ts';
import type { Flags } from './project.ts';
import type { Job } from './runner.ts';
import { reopenTask } from './stopped-run.ts';
import type { ChosenRun } from './tell-run.ts';

/** What a runner is to do for a person who, on a dashboard, has told a run that has none to go on. */
export async function jobToGoOn(typed: Flags, run: ChosenRun, said: 'retry' | 'update' | Command): Promise<Job> {
  assertIsNewest(run);
  const { project, state } = run;
  const last = flagsOfLastLaunch(run);
  const place = { workspace: typed.workspace, config: last?.config ?? typed.config, demoCommand: last?.demoCommand };
  if (said === 'update') return { flags: await flagsForUpdate(place, run), first: null };
  if (said !== 'retry' && said.type === 'revise') {
    const added = await addToStoppedRun(run, said);
    if (added.isAlone || state.ended?.outcome === 'completed')
      return { flags: flagsForAddedTask(place, run, added), first: null };
    // The run then goes on, or halts again where it had.
    return { flags: { ...(last ?? flagsOfRun(place, run)), firstTask: added.key, retryFailed: true }, first: null };
  }
  if (said !== 'retry' && (said.type === 'redo' || said.type === 'undo') && state.ended?.outcome === 'completed') {
    const isForNextRun = await isMergedForGood(adapters, project, state);
    await reopenTask(run, said);
    return { flags: flagsForMoreWork(place, run, isForNextRun), first: null };
  }
  if (!last && state.started?.goal) throw new UserError(`To go on with the plan, type: ${resumeCommandOf(state)}`);
  const first = said === 'retry' ? null : said;
  const retryFailed = Boolean(state.ended?.halt) && first?.type !== 'accept';
  // A launch that has done all that it was for, such as one task, is not worth repeating.
  const rest = state.ended?.outcome === 'completed' && { task: undefined, update: undefined };
  return { flags: { ...(last ?? flagsOfRun(place, run)), ...rest, retryFailed }, first };
}

/** Null if it kept none. */
function flagsOfLastLaunch(run: ChosenRun): Flags | null {
  const { launch } = run.state;
  if (!launch?.flagsDigest) return null;
  const { workspace, tasksFile: tasks } = run.project;
  const files = filesOfRun(run);
  try {
    const flags: Flags = files.readSealed(flagsFile(launch.id), launch.flagsDigest);
    return { ...flags, workspace, tasks, config: flags.config && resolve(workspace, flags.config) };
  } catch (error) {
    throw new UserError(`The run's flags cannot be read (${messageOf(error)}), so type: ${launch.command}`);
  }
}
