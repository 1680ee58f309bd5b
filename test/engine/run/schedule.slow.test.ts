import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../../rig/files.ts';
import { branchOf } from '../../rig/lanes.ts';
import { seeded } from '../../rig/seeded.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

/**
 * Runs seven tasks in lanes. The seed says what each needs, and which session ends next. None ends before every task
 * that may run has started, so nothing depends on time. Returns the ids that were running at each such moment.
 */
async function runSchedule(seed) {
  const random = seeded(seed);
  const ids = Array.from({ length: 7 }, (_, index) => String(index + 1));
  const order = ids
    .map((id) => [random(), id])
    .sort()
    .map(([, id]) => id);
  const needs = new Map(order.map((id, index) => [id, order.slice(0, index).filter(() => random() < 0.25)]));
  const jobs = 2 + (seed % 3);
  const running = new Map();
  const early = [];
  const play = ({ taskId, workspace }) => {
    early.push(...needs.get(taskId).filter((need) => !existsSync(`${workspace}/${need}.lua`)));
    writeFileSync(`${workspace}/${taskId}.lua`, `n = ${taskId}\n`);
    return new Promise((resolve) => running.set(taskId, resolve));
  };
  const project = new WorktreeProject({
    tasks: ids.map((id) => `- [ ] ${id}. Add part <!-- runner after: [${needs.get(id)}] -->\n`).join(''),
    rules: [{ steps: [play] }],
  });

  const { done } = project.start(['--jobs', String(jobs)]);
  const ended = [];
  const schedule = [];
  while (ended.length < ids.length) {
    const ready = ids.filter((id) => !ended.includes(id) && needs.get(id).every((need) => ended.includes(need)));
    const expected = Math.min(jobs, ready.length);
    await until(() => running.size >= expected);
    expect(running.size).toBe(expected);
    const now = [...running.keys()].sort();
    const id = now[Math.floor(random() * now.length)];
    schedule.push(now.join(''));
    running.get(id)();
    running.delete(id);
    await project.logged('task.completed', ended.push(id));
  }

  expect([(await done).code, early]).toEqual([0, []]);
  const committed = branchOf(project)
    .commits()
    .map((commit) => project.git('show', '--name-only', '--format=', commit));
  expect(committed).toEqual(ended.map((id) => `${id}.lua\ntasks.md`));
  return schedule.join(' ');
}

test.each([
  [1, '346 347 47 17 15 25 2'],
  [2, '1346 136 3567 367 37 23 3'],
  [3, '13 35 25 57 7 6 4'],
  [4, '135 123 136 367 36 3 4'],
  [5, '567 67 36 26 6 1 4'],
  [6, '13 14 16 67 7 25 5'],
])('seed %i: no task starts before those that it needs, and each is committed once', async (seed, schedule) => {
  expect(await runSchedule(seed)).toBe(schedule);
});
