import { expect, test } from 'vitest';
import { crashAt } from '../../rig/crashing.ts';
import { linesOf } from '../../rig/files.ts';
import { branchOf, independent, testCommand } from '../../rig/lanes.ts';
import { playing } from '../../rig/playing.ts';

const waitFor = (condition) => `until ${condition}; do sleep 0.05; done`;
const logged = (type, count) =>
  `test "$(cat "$HOME"/project/.antigravity/runs/*/events.jsonl | grep -c '"type":"${type}"')" -ge ${count}`;
const NOTE = 'echo $(cat part*.lua 2>/dev/null) >> "$HOME/checked"';
const checked = (project) => linesOf(project.path('../checked')).filter(Boolean);
const subjects = (project) =>
  branchOf(project)
    .commits()
    .map((id) => project.git('log', '-1', '--format=%s', id));

/** The tasks hand in their work in the order of their ids. */
function inOrder({ check, work = {}, tasks = independent('a', 'b', 'c'), settings }) {
  const play = (id) => `${waitFor(logged('attempt.inspected', id - 1))}; echo ${work[id] ?? id} > part${id}.lua`;
  const { build } = testCommand(check);
  return playing({
    tasks,
    plays: { 1.1: play(1), 2.1: play(2), 3.1: play(3) },
    settings: { jobs: 3, retry: { maxRetries: 1 }, ...settings, build: { ...build, ...settings?.build } },
  });
}

/** No check of a task ends before three have begun, so they must run side by side. */
const TOGETHER = `${NOTE}; test -f part1.lua || test -f part2.lua || exit 0; ${waitFor('test $(grep -c . ~/checked) -ge 3')}`;

test('A, A+B and A+B+C are checked at once, once each, and land in order', async () => {
  const project = inOrder({ check: TOGETHER });
  await project.exits(0);
  expect(checked(project).sort()).toEqual(['1', '1 2', '1 2 3']);
  expect(subjects(project)).toEqual(['1. Add a', '2. Add b', '3. Add c']);
});

test('those behind a red task are checked again without it, and only it is blamed', async () => {
  const project = inOrder({ check: `${TOGETHER}; ! grep -s wrong *.lua`, work: { 2: 'wrong' } });
  await project.exits(0);
  expect([project.failures(), project.turns().split(' ').sort().join(' ')]).toEqual([['TestsFailed'], '1 2 2 3']);
  const held = (commit) => project.git('grep', '-h', '', commit, '--', '*.lua').replaceAll('\n', ' ');
  expect(checked(project)).toEqual(expect.arrayContaining(branchOf(project).commits().map(held)));
});

test('checks that cannot run side by side cost nobody an attempt, and then run one at a time', async () => {
  const holdPort = `test -f part1.lua || exit 0; mkdir ~/port || { touch ~/clashed; exit 1; }; ${waitFor('test -f ~/clashed')}; rm -r ~/port`;
  const project = inOrder({ check: holdPort });
  await project.exits(0);
  expect([project.failures(), project.events('checks.collided').length]).toEqual([[], 1]);
  expect(new Set(project.flags())).toEqual(new Set(['exitCodeOnly']));
});

test('with build.concurrency 1, the task that most others wait for goes first', async () => {
  const project = inOrder({
    tasks: `${independent('a', 'b', 'c')}- [ ] 4. Add d <!-- runner after: [3] -->\n`,
    check: `mkdir ~/alone || exit 1; test -f part1.lua && ${waitFor(logged('attempt.inspected', 3))}; sleep 0.5; rm -r ~/alone`,
    settings: { build: { concurrency: 1 } },
  });
  await project.exits(0);
  expect(subjects(project).slice(0, 3)).toEqual(['1. Add a', '3. Add c', '2. Add b']);
  expect([project.failures(), project.events('checks.collided')]).toEqual([[], []]);
});

test("a task is not blamed for a port that another lane's agent holds", async () => {
  const project = playing({
    tasks: independent('a', 'b'),
    plays: {
      1: `${waitFor('test -d ~/port')}; echo 1 > part1.lua`,
      2: `mkdir ~/port; ${waitFor(`grep -qs 'seems to hold' ~/project/.antigravity/runs/*/events.jsonl`)}; rm -r ~/port; echo 2 > part2.lua`,
    },
    settings: { jobs: 2, ...testCommand('! test -d ~/port') },
  });
  await project.exits(0);
  expect([project.failures(), branchOf(project).marks(), project.turns().length]).toEqual([[], 'xx', 3]);
});

test('a task that has lost two conflicts gets a turn alone', async () => {
  // Whenever task 1 is at work, another task lands a line at the same place, if it may.
  const append = 'grep -v "^[<=>]" list.lua > ~/list.$who; echo "task = $who" >> ~/list.$who; cp ~/list.$who list.lua';
  const rival = (turn) => `${waitFor(`test -f ~/prompt.1.${turn}`)}; ${append}`;
  const project = playing({
    tasks: `${independent('a', 'b')}- [ ] 3. Add c <!-- runner after: [2] -->\n- [ ] 4. Add d <!-- runner after: [3] -->\n`,
    files: { 'list.lua': 'task = 0\n' },
    plays: {
      1.1: `${append}; ${waitFor(logged('task.completed', 1))}`,
      1.2: `${append}; ${waitFor(logged('task.completed', 2))}`,
      1.3: `${append}; ${waitFor(logged('attempt.inspected', 5))}; sleep 1`,
      2: rival(1),
      3: rival(2),
      4: rival(3),
    },
    settings: { jobs: 2 },
  });
  await project.exits(0);
  expect(subjects(project)).toEqual(['2. Add b', '3. Add c', '1. Add a', '4. Add d']);
  expect(project.notices()).toContain('gets a turn alone');
});

test.each(
  ['lane.borrowed', 'lane.returned'].flatMap((point) => [
    ['before', point],
    ['after', point],
  ]),
)('killed %s %s, each commit holds its own task and no work that was only borrowed', async (when, point) => {
  const project = inOrder({ check: `test -f part1.lua || exit 0; test -f part2.lua || ${waitFor('test -f ~/again')}` });
  expect((await crashAt(project, { when, point })).signal).toBe('SIGKILL');
  project.write({ '../again': '' });
  await project.exits(0);
  const added = (commit) => project.git('show', '--format=%s', '--name-only', commit, '--', '*.lua');
  expect(branchOf(project).commits().map(added).sort()).toEqual(
    ['a', 'b', 'c'].map((name, index) => `${index + 1}. Add ${name}\n\npart${index + 1}.lua`),
  );
  expect(project.failures()).toEqual([]);
});
