import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CALCULATOR, DIRECT, header, testOf } from '../test/rig/calculator.ts';
import { Project } from '../test/rig/project.ts';
import { APPROVES, writes } from '../test/rig/proving.ts';
import { checklist, interleaved, median, ms, report, timed } from './measure.ts';
import { peakOf } from './memory.ts';

// It notes when it starts and when it ends, and makes a real change to one source file.
const AGENT =
  '#!/bin/bash\necho $EPOCHREALTIME >> ../clock\necho "f($RANDOM$RANDOM);" > work.js\necho TASK_COMPLETED\necho $EPOCHREALTIME >> ../clock\n';

const withShellAgent = (tasks, files = {}) =>
  new Project({
    git: true,
    // Git would otherwise repack the new repository in the background, during the measurement.
    env: { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'gc.auto', GIT_CONFIG_VALUE_0: '0' },
    tasks: checklist(tasks),
    files: { '../agent': AGENT, ...files },
    settings: { terminal: { agent: 'custom', agentCommand: '../agent' } },
  });

/** From each agent's exit to the next one's start. */
function gaps(project) {
  const times = project
    .read('../clock')
    .trim()
    .split('\n')
    .map((seconds) => seconds * 1000);
  return times.flatMap((time, index) => (index > 0 && index % 2 === 0 ? time - times[index - 1] : []));
}

const TASKS_PER_TURN = 7;
const TURNS = 3;

/** Runs with and without `--commit` take turns in one repository, so that both meet the same noise. */
async function gapsByTurns(project) {
  const byWay = { plain: [], commit: [] };
  for (let turn = 0; turn < TURNS; turn++) {
    for (const way of ['plain', 'commit']) {
      project.write({ '../clock': '' });
      await project.exits(
        0,
        '-q',
        '--max-tasks',
        String(TASKS_PER_TURN + 1),
        ...(way === 'commit' ? ['--commit'] : []),
      );
      byWay[way].push(...gaps(project));
      if (way === 'plain') project.commitAll('By hand');
    }
  }
  return { plain: median(byWay.plain), commit: median(byWay.commit) };
}

export async function ignoredFiles() {
  const measure = async (bytesEach) => {
    const project = withShellAgent(TURNS * TASKS_PER_TURN, { '.gitignore': 'uploads/\n' });
    project.shell(`mkdir uploads; for i in $(seq 1000); do head -c ${bytesEach} /dev/urandom > uploads/$i; done`);
    const peak = await peakOf(project, 0, '-q');
    return { peak, gap: median(gaps(project)) };
  };
  const [small, large] = [await measure(1000), await measure(1_000_000)];
  const figure = "Agent's exit to the next start, with 1 GB in 1,000 ignored files";
  report(figure, ms(large.gap), `with 1 MB in them, ${ms(small.gap)}`, 'no growth', large.gap <= small.gap * 1.3);
  report('Peak memory with those', `${large.peak} MB`, `${small.peak} MB`, 'no growth', large.peak <= small.peak * 1.1);
}

export async function betweenSessions() {
  for (const count of [100, 20_000, 100_000]) {
    const names = Array.from(
      { length: count },
      (_, index) => `src/p${index % 40}/m${Math.floor(index / 40) % 50}/f${index}.js`,
    );
    const files = Object.fromEntries(names.map((name) => [name, `export const name = '${name}';\n`.repeat(20)]));
    const project = withShellAgent(2 * TURNS * (TASKS_PER_TURN + 1), files);
    const { plain, commit } = await gapsByTurns(project);
    const [status] = await interleaved(9, () => timed(project, 'git', 'status', '--porcelain'));
    const size = `${count.toLocaleString('en')} files`;
    const mostPlain = 150 + 3 * status;
    const mostCommit = plain + 100 + status;
    report(
      `Agent's exit to the next start, ${size}`,
      ms(plain),
      `\`git status\` ${ms(status)}`,
      ms(mostPlain),
      plain <= mostPlain,
    );
    report(
      `The same with \`--commit\`, ${size}`,
      ms(commit),
      `without, ${ms(plain)}`,
      ms(mostCommit),
      commit <= mostCommit,
    );
  }
}

export async function endOfTurn() {
  const project = new Project({ tasks: checklist(15), rules: [{ steps: [{ run: 'echo $$ > work.lua' }] }] });
  await project.exits(0, '-q');
  const signals = readFileSync(`${project.scriptFile}.turn-ends`, 'utf8').trim().split('\n');
  const delay = median(project.events('session.seen').map(({ at }, index) => Date.parse(at) - signals[index]));
  report('End-of-turn signal to the first snapshot taken, interactive', ms(delay), '', '300 ms', delay <= 300);
}

/** The body of each function, and its result for 7 and 2. */
const OPERATIONS = {
  sub: ['a - b', 5],
  div: ['a / b', 3.5],
  rest: ['a % b', 1],
  power: ['a ** b', 49],
  twice: ['2 * a', 14],
};

/** Each task adds a function and its test. */
async function fiveHonestTasks(isOn) {
  const rules = Object.entries(OPERATIONS).map(([name, [body, expected]]) => {
    return writes({
      [`src/${name}.js`]: `export const ${name} = (a, b) => ${body};\n`,
      [`test/${name}.test.js`]: header(name, name) + testOf(name, `assert.equal(${name}(7, 2), ${expected})`),
    });
  });
  const project = new Project({
    git: true,
    tasks: Object.keys(OPERATIONS)
      .map((name) => `- [ ] Add ${name}\n`)
      .join(''),
    files: CALCULATOR,
    settings: { ...DIRECT, phases: { review: isOn }, verification: { proof: isOn } },
    rules: [...rules, APPROVES],
  });
  await project.exits(0, '-q', '--one-shot');
  const roles = project.events('session.started').map(({ role }) => role);
  const bytes = project.sessions().map(({ prompt }) => Buffer.byteLength(prompt));
  const bytesOf = (role) => median(bytes.filter((_, index) => roles[index] === role));
  return { runs: project.events('check.started').length, bytesOf };
}

export async function proofAndReview() {
  const [off, on] = [await fiveHonestTasks(false), await fiveHonestTasks(true)];
  const extraRuns = (on.runs - off.runs) / Object.keys(OPERATIONS).length;
  report('Runs of all tests for 5 honest tasks', off.runs, '', 6, off.runs <= 6);
  report("The proof: runs of a task's own tests", extraRuns, '', 6, extraRuns <= 6);
  report("The proof: bytes of a task's prompt", on.bytesOf('implement'), `without, ${off.bytesOf('implement')}`);
  report("The review: bytes of a task's prompt", on.bytesOf('review'), '', '8,000', on.bytesOf('review') < 8000);
}

export async function longRun() {
  const project = withShellAgent(1000);
  await project.exits(0, '-q');
  const [first, last] = [median(gaps(project).slice(0, 100)), median(gaps(project).slice(-100))];
  report(
    '1,000 tasks: a task of the last hundred',
    ms(last),
    `of the first, ${ms(first)}`,
    'within 20%',
    last <= first * 1.2,
  );
  const events = project.events();
  const opened = events.flatMap(({ type }, index) => (type === 'task.opened' ? index : []));
  const bytes = (from, to) => Math.round(JSON.stringify(events.slice(opened[from], opened[to])).length / 100);
  const total = (statSync(join(project.runFolder(), 'events.jsonl')).size / 1e6).toFixed(1);
  report(
    `1,000 tasks: log bytes a task, last hundred (${total} MB in all)`,
    bytes(899, 999),
    `first hundred, ${bytes(0, 100)}`,
    'linear',
    bytes(899, 999) <= bytes(0, 100) * 1.05,
  );
}
