import { setTimeout as sleep } from 'node:timers/promises';
import { adds, Project } from './project.ts';

/** A small seeded generator (a 32-bit linear congruential one), so that a failing run can be had again. */
function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

const NAMES = ['one', 'two', 'three', 'four'];

/**
 * Runs a checklist to its end, killing the runner at random moments. Every task's first attempt is wrong, and its agent
 * leaves a process behind. Returns the number of kills, and all that should not have been seen.
 */
export async function killRepeatedly(seed, maxKills) {
  const random = seeded(seed);
  const project = new Project({
    tasks: NAMES.map((name) => `- [ ] Add ${name}\n`).join(''),
    git: true,
    settings: {
      retry: { maxRetries: 1 },
      build: { commands: [{ name: 'test', command: '! grep -s wrong *.lua' }] },
      git: { commit: seed % 2 === 0 },
    },
    rules: NAMES.flatMap((name) => [
      adds(name, { when: [`Add ${name}`, 'previous attempt failed'] }),
      adds(name, {
        steps: [{ run: 'sleep 300 >/dev/null 2>&1 &' }, { write: { [`${name}.lua`]: 'return "wrong"\n' } }],
      }),
    ]),
  });
  const faults = [];
  let [kills, ticks] = [0, 0];
  for (;;) {
    const { child, done } = project.start([random() < 0.5 ? '--one-shot' : '--interactive']);
    if (kills < maxKills) sleep(200 + random() * 1100, null, { ref: false }).then(() => child.kill('SIGKILL'));
    const { code, signal, all } = await done;
    const marks = project.marks();
    const ticked = NAMES.filter((_, index) => marks[index] === 'x');
    if (!/^x*\/? *$/.test(marks) || marks.length !== NAMES.length) faults.push(`marks out of order: "${marks}"`);
    if (ticked.length < ticks) faults.push(`a tick was lost: "${marks}"`);
    for (const name of ticked)
      if (project.read(`${name}.lua`) !== `return "${name}"\n`) faults.push(`a false tick for ${name}`);
    ticks = ticked.length;
    if (signal) kills++;
    else if (code !== 0) faults.push(`exit ${code}: ${all}`);
    if (!signal) break;
  }
  if (ticks !== NAMES.length) faults.push(`ended with "${project.marks()}"`);
  const commits = Number(project.git('rev-list', '--count', 'HEAD')) - 1;
  if (commits !== (seed % 2 === 0 ? NAMES.length : 0)) faults.push(`${commits} commits`);
  if (seed % 2 === 0 && project.git('status', '--porcelain') !== '')
    faults.push(`not clean: ${project.git('status', '--porcelain')}`);
  for (let tries = 0; tries < 100 && (await project.processes()).length > 0; tries++) await sleep(100);
  const left = await project.processes();
  if (left.length > 0) faults.push(`processes left: ${left}`);
  return { kills, faults };
}
