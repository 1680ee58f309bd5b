import { rmSync } from 'node:fs';
import { crashAt, TRAP } from './crashing.ts';
import { branchOf, testCommand } from './lanes.ts';
import { commitsWithMarkers, NAMES_CHECK } from './moved-base.ts';
import { playing } from './playing.ts';
import { seeded } from './seeded.ts';

const MAX_POINT = 70;

/** A finished worktree run, and a base branch that has moved since. With `conflicts`, both have made the same file. */
export async function morningAfter({ conflicts }) {
  const project = playing({
    tasks: '- [ ] 1. Add one\n',
    files: { 'base.lua': 'define sum\n' },
    plays: {
      1: 'echo "use sum" > one.lua',
      2: `${TRAP}; echo "define two" > two.lua`,
      update: `${TRAP}; printf "define one\\nuse sum\\n" > one.lua`,
    },
    settings: testCommand(`${TRAP}; ${NAMES_CHECK}`),
  });
  await project.exits(0, '--worktree');
  project.shell(`echo "define one" > ${conflicts ? 'one' : 'mine'}.lua; git add -A; git commit -qm Mine`);
  return project;
}

/** How the user's branch and the run's stand. */
export function landingOf(project) {
  const { branch } = project.events('run.started')[0].worktree;
  return {
    history: project.git('log', '--topo-order', '--format=%s', 'main').replaceAll(branch, 'BRANCH').split('\n').sort(),
    code: project.shell('cat *.lua').split('\n').sort(),
    marks: project.marks(),
    uncommitted: project.git('status', '--porcelain') + project.shell('git status --porcelain', branchOf(project).path),
    markers: commitsWithMarkers(project, '--all'),
    worktrees: project.git('worktree', 'list').split('\n').length,
  };
}

/** Types `update`, `revise` and `merge` on a base branch that moves, and kills each up to `maxKills` times. */
export async function killWhileLanding(seed, maxKills) {
  const random = seeded(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const project = await morningAfter({ conflicts: true });
  const kills = [];
  const faults = [];
  const type = async (args, isDone = () => false) => {
    for (let count = 0; ; count++) {
      const point = 1 + Math.floor(random() * MAX_POINT * (1 + count / 2));
      const plan = { when: pick(['before', 'after', 'after', 'inside']), spawns: true, point };
      const again = isDone() ? [] : args;
      const { code, signal, all } = await (count < maxKills ? crashAt(project, plan, ...again) : project.run(...again));
      rmSync(project.path('../victim'), { force: true });
      if (!signal) return code === 0 || faults.push(`${args[0]}: exit ${code}: ${all}`);
      kills.push(plan);
      if (project.shell('cat *.lua').includes('<<<<<<<')) faults.push(`${args[0]}: a marker in the checkout`);
    }
  };

  await type(['update']);
  // Once its task is verified, the same comments would be a second review, so the run is resumed instead.
  await type(['revise', 'Define two.'], () => project.events('task.verified').length > 2);
  project.shell('echo "define later" > later.lua; git add -A; git commit -qm Later');
  await type(pick([['merge'], ['merge', '--rebase']]));

  const { code, marks, uncommitted, markers, worktrees } = landingOf(project);
  const found = JSON.stringify([code, marks, uncommitted, markers, worktrees, await project.leftovers()]);
  const wanted = [['define later', 'define one', 'define sum', 'define two', 'use sum'], 'xx', '', '', 2, []];
  if (found !== JSON.stringify(wanted)) faults.push(`ended with ${found}`);
  return { kills, faults };
}
