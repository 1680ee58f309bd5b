// A task may delete or rewrite what the user had not committed. Then only the run's snapshots have it.

import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Project } from '../../engine/checklist/project.ts';
import { allRecords } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';
import { stepsOfTask, withoutCheckOutput } from '../../engine/task/task-changes.ts';
import type { Change } from '../../engine/verify/changes.ts';
import { Target } from '../git/commit/target.ts';
import type { GitSnapshots } from '../git/snapshots.ts';
import type { UserFiles } from '../store/user-files.ts';
import { readSnapshots } from './run-diff.ts';

/** Before a run in place is removed: saves the first version of each file that it took lines from, unless git has it. */
export async function saveReplacedWork(project: Project, state: RunState, saved: UserFiles): Promise<void> {
  const { snapshots, location } = await readSnapshots(project, state);
  if (!location) return;
  const target = new Target(location);
  const losses = await lossesOf(snapshots, state);
  const unknown = await missingFrom(target, [...losses.values()]);
  for (const [path, id] of losses) {
    const content = (): AsyncIterable<Buffer> => snapshots.shadow.stream(['cat-file', 'blob', id]);
    if (!unknown.has(id)) continue;
    // Git may have it with other line ends.
    const idInGit = await target.idOf(join(location.prefix, path), content());
    if ((await missingFrom(target, [idInGit])).size > 0)
      await pipeline(content(), createWriteStream(saved.placeFor(path), { mode: 0o600 }));
  }
}

/** By path: the content that a file had before the run's tasks changed it, if they did more than add lines. */
async function lossesOf(snapshots: GitSnapshots, state: RunState): Promise<Map<string, string>> {
  const changes: Change[] = [];
  for (const task of allRecords(state).filter((each) => each.state !== 'rolledBack')) {
    for (const step of await stepsOfTask(snapshots, task)) changes.push(...withoutCheckOutput(step.changes, state));
  }
  const writtenByRun = new Set(changes.map(({ after }) => after));
  const original = new Map<string, string>();
  const losses = new Map<string, string>();
  for (const { path, from = path, before, removed, binary } of changes) {
    const first = before !== null && !writtenByRun.has(before) ? before : original.get(from);
    if (first === undefined) continue;
    original.set(path, first);
    if (removed > 0 || binary) losses.set(from, first);
  }
  return losses;
}

async function missingFrom(target: Target, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answers = (await target.run(['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` })).text;
  return new Set(answers.match(/^\w+(?= missing$)/gm));
}
