import { rmSync } from 'node:fs';
import { crashAt, TRAP } from './crashing.ts';
import { branchOf, independent } from './lanes.ts';
import { playing } from './playing.ts';
import { seeded } from './seeded.ts';

const NAMES = ['one', 'two', 'three', 'four', 'five'];
/** Lanes finish in no fixed order, so a kill is placed by the event that it follows. */
const LANDMARKS = [
  'session.started',
  'attempt.inspected',
  'lane.borrowed',
  'task.rebasing',
  'task.verified',
  'attempt.failed',
];
const MAX_POINTS_AFTER_LANDMARK = 25;
const MAX_POINTS_FROM_START = 60;

/**
 * Each task adds a file, and the odd ones a line at the end of a shared one too, so they clash while the others are
 * checked ahead. Its first try is wrong, and leaves a process.
 */
const PLAY = `${TRAP}
sleep 300 >/dev/null 2>&1 &
test $((who % 2)) = 0 || grep -qx "task = $who" list.lua || echo "task = $who" >> list.lua
if grep -q 'attempt failed' "$HOME/prompt.$turn"; then echo "n = $who"; else echo wrong; fi > "part$who.lua"`;

/** Runs a checklist on three lanes to its end, and kills the runner up to `maxKills` times on the way. */
export async function killInLanes(seed, maxKills) {
  const random = seeded(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const ids = NAMES.map((_, index) => index + 1);
  const project = playing({
    tasks: independent(...NAMES),
    files: { 'list.lua': 'task = 0\n' },
    plays: Object.fromEntries(ids.map((id) => [id, PLAY])),
    settings: {
      jobs: 3,
      retry: { maxRetries: 9, backoffMaxSeconds: 0.01 },
      build: { commands: [{ name: 'test', command: `${TRAP}; ! grep -s wrong *.lua` }] },
    },
  });
  const kills = [];
  const faults = [];
  for (;;) {
    const from = random() < 0.2 ? undefined : { event: pick(LANDMARKS), count: 1 };
    const point = 1 + Math.floor(random() * (from ? MAX_POINTS_AFTER_LANDMARK : MAX_POINTS_FROM_START));
    const plan = { when: pick(['before', 'after', 'after', 'inside']), spawns: true, from, point };
    const { code, signal, all } = await (kills.length < maxKills ? crashAt(project, plan) : project.run());
    rmSync(project.path('../victim'), { force: true });
    if (!signal && code !== 0) faults.push(`exit ${code}: ${all}`);
    if (!signal) break;
    kills.push(plan);
  }

  const branch = branchOf(project);
  if (branch.marks() !== 'x'.repeat(ids.length)) faults.push(`ended with "${branch.marks()}"`);
  if (branch.commits().length !== ids.length) faults.push(`${branch.commits().length} commits`);
  for (const [index, commit] of branch.commits().entries()) {
    const ticked = [...project.git('show', `${commit}:tasks.md`).matchAll(/\[x\] (\d)/g)].map(([, id]) => id);
    const wanted = ['task = 0', ...ticked.flatMap((id) => [`n = ${id}`, ...(id % 2 ? [`task = ${id}`] : [])])].sort();
    const found = project.git('grep', '-h', '', commit, '--', '*.lua').split('\n').sort();
    if (ticked.length !== index + 1 || String(found) !== String(wanted))
      faults.push(`commit ${index + 1} ticks ${ticked} and holds ${found}`);
  }
  const status = project.shell('git status --porcelain', branch.path);
  if (status !== '') faults.push(`not clean: ${status}`);
  const leftovers = await project.leftovers();
  if (leftovers.length > 0) faults.push(`processes left: ${leftovers}`);
  return { kills, faults };
}
