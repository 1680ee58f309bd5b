import { rmSync } from 'node:fs';
import { crashAt, crashPointsOf, TRAP } from './crashing.ts';
import { adds, Project } from './project.ts';
import { seeded } from './seeded.ts';

const NAMES = ['one', 'two', 'three', 'four'];

/** Events that happen a fixed number of times however often the run is killed, so that a place can be named by them. */
const LANDMARKS = ['task.opened', 'attempt.failed', 'task.completed'];

/** The crash points of a night that is left alone, by whether it commits. */
const undisturbedPoints = new Map();

/**
 * Runs a checklist to its end, and kills the runner once in each of `maxKills` equal parts of the run, at points that
 * the seed chooses. Returns the kills, each with the number of tasks that were complete by then, and all that should
 * not have been seen.
 */
export async function killRepeatedly(seed, maxKills) {
  const random = seeded(seed);
  const commits = seed % 2 === 0;
  if (!undisturbedPoints.has(commits)) undisturbedPoints.set(commits, crashPointsOf(newNight(commits), '--one-shot'));
  const places = choosePlaces(await undisturbedPoints.get(commits), maxKills, random);
  const project = newNight(commits);
  const kills = [];
  const faults = [];
  let ticks = 0;
  for (;;) {
    const mode = random() < 0.5 ? '--one-shot' : '--interactive';
    const place = places[kills.length];
    const plan = place && planFor(project, place, places[kills.length - 1]);
    const { code, signal, all } = await (plan ? crashAt(project, plan, mode) : project.run(mode));
    rmSync(project.path('../victim'), { force: true });
    faults.push(...faultsInMarks(project, ticks));
    ticks = project.marks().lastIndexOf('x') + 1;
    if (!signal && code !== 0) faults.push(`exit ${code}: ${all}`);
    if (!signal) break;
    kills.push({ when: plan.when, point: plan.point, tasksCompleted: countLogged(project, 'task.completed') });
  }
  faults.push(...(await faultsAtEnd(project, commits)), ...faultsInSpread(kills, maxKills));
  return { kills, faults };
}

/** Every task's first attempt is wrong, and its agent leaves a process behind. */
function newNight(commit) {
  const writes = (name, text) => [{ write: { [`${name}.lua`]: `return "${text}"\n` } }, { run: TRAP }];
  return new Project({
    tasks: NAMES.map((name) => `- [ ] Add ${name}\n`).join(''),
    git: true,
    settings: {
      retry: { maxRetries: 1 },
      build: { commands: [{ name: 'test', command: `${TRAP}; ! grep -s wrong *.lua` }] },
      git: { commit },
    },
    rules: NAMES.flatMap((name) => [
      { when: [`Add ${name}`, 'previous attempt failed'], steps: writes(name, name) },
      adds(name, { steps: [{ run: 'sleep 300 >/dev/null 2>&1 &' }, ...writes(name, 'wrong')] }),
    ]),
  });
}

/** Each place is so many points after a landmark, or after the start. */
function choosePlaces(points, count, random) {
  const lastCheck = points.lastIndexOf('check.started');
  const pointsInTasks = points.lastIndexOf('task.completed');
  return Array.from({ length: count }, (_, part) => {
    const index = Math.floor(((part + random()) / count) * pointsInTasks);
    const earlier = points.slice(0, index);
    const landmarkIndex = earlier.findLastIndex((name) => LANDMARKS.includes(name));
    const event = earlier[landmarkIndex];
    const whens = index < lastCheck ? ['before', 'after', 'after', 'inside'] : ['before', 'after'];
    return {
      when: whens[Math.floor(random() * whens.length)],
      landmark: { event, count: event ? earlier.filter((name) => name === event).length : 0, index: landmarkIndex },
      index,
    };
  });
}

/** A launch that starts beyond the place's landmark goes as far as from the last place to this one. */
function planFor(project, { when, landmark, index }, lastPlace) {
  const count = landmark.count - countLogged(project, landmark.event);
  if (count > 0) return { when, spawns: true, from: { event: landmark.event, count }, point: index - landmark.index };
  return { when, spawns: true, point: Math.max(1, index - (lastPlace?.index ?? -1)) };
}

const countLogged = (project, type) => (type && project.runs().length > 0 ? project.events(type).length : 0);

function faultsInMarks(project, ticksBefore) {
  const marks = project.marks();
  const ticked = NAMES.filter((_, index) => marks[index] === 'x');
  const faults = [];
  if (!/^x*\/? *$/.test(marks) || marks.length !== NAMES.length) faults.push(`marks out of order: "${marks}"`);
  if (ticked.length < ticksBefore) faults.push(`a tick was lost: "${marks}"`);
  for (const name of ticked) {
    if (project.read(`${name}.lua`) !== `return "${name}"\n`) faults.push(`a false tick for ${name}`);
  }
  return faults;
}

async function faultsAtEnd(project, commits) {
  const faults = [];
  if (project.marks() !== 'x'.repeat(NAMES.length)) faults.push(`ended with "${project.marks()}"`);
  const made = Number(project.git('rev-list', '--count', 'HEAD')) - 1;
  if (made !== (commits ? NAMES.length : 0)) faults.push(`${made} commits`);
  const status = project.git('status', '--porcelain');
  if (commits && status !== '') faults.push(`not clean: ${status}`);
  const leftovers = await project.leftovers();
  if (leftovers.length > 0) faults.push(`processes left: ${leftovers}`);
  return faults;
}

/** With two or more parts of the run to each task, one of them lies within it. */
function faultsInSpread(kills, maxKills) {
  if (maxKills < 2 * NAMES.length) return [];
  const spared = NAMES.filter((_, index) => !kills.some(({ tasksCompleted }) => tasksCompleted === index));
  return spared.map((name) => `no kill fell in the task "Add ${name}"`);
}
