import { existsSync } from 'node:fs';
import { UserError } from '../../../src/engine/errors.ts';
import { allRecords, unfinishedTasks } from '../../../src/engine/log/queries.ts';
import { crashAt } from '../crashing.ts';
import { until } from '../files.ts';
import { seeded } from '../seeded.ts';
import { WorktreeProject } from '../worktree-project.ts';
import { Acts, IGNORED_FILES, TRACKED_FILES } from './acts.ts';
import { lostContent, newCommits, unverifiedContent } from './properties.ts';

const WAYS = [
  [],
  ['--commit'],
  ['--commit', '--allow-dirty'],
  ['--worktree'],
  ['--jobs', '2'],
  ['--jobs', '2', '--keep-going'],
];
const STEPS_PER_SEQUENCE = 4;
/** About as many as a launch with one task has. */
const CRASH_POINTS = 55;

/** Runs a script that was left for it, once. The user's scripts act in the project, whichever folder the run is in. */
const once = (name, otherwise = ':') =>
  `if mv "$HOME/rig/${name}" "$HOME/rig/${name}.now" 2>/dev/null; then sh "$HOME/rig/${name}.now"; else ${otherwise}; fi`;
/** A classifying session has only a scratch folder, so the agent does no work in one. */
const AGENT = `#!/bin/sh\ntest "$AGY_RUNNER_ROLE" = classify || ${once('agent', once('second-agent'))}\ncat "$HOME/rig/reply"\n`;
const CHECK = `#!/bin/sh
seen=$(grep -rhE --exclude-dir=.git --exclude-dir=.antigravity '^[a-z]+-[0-9]+[.]$' .)
${once('during-check')}
mkdir -p "$HOME/rig/passed"; echo "$seen" > "$HOME/rig/passed/$$"
`;

/**
 * A generated agent and a generated user act on one repository and its lanes, between and during runs, kills, rollbacks,
 * undos, merges and cleans. Returns what should not have been seen, how each step came out, and the story for whoever has to read it.
 */
export async function playSequence(seed) {
  const random = seeded(seed);
  const acts = new Acts(random);
  const way = WAYS[seed % WAYS.length];
  const agentMayUseGit = random() < 0.2;
  const lanes = way[0] === '--jobs' ? 2 : 1;
  const flags = [...way, '--retry-failed', '--max-tasks', `${lanes}`, ...(agentMayUseGit ? ['--allow', 'git'] : [])];
  const project = newProject(lanes);
  const story = [`flags: ${flags.join(' ')}`];
  const outcomes = [];
  const faults = [];
  const knownCommits = new Set();
  /** What a killed session has destroyed waits among the run's own copies until the run is opened again. */
  let isCutOff = false;

  const tell = (who, script) => {
    story.push(`${who}:\n${script.replace(/^/gm, '    ')}`);
    return script;
  };
  const prepareRun = () => {
    const work = () =>
      [
        acts.some('agent', { count: acts.pick([0, 1, 2, 3]), mayUseGit: agentMayUseGit }),
        ...(random() < 0.4 ? [acts.destroy()] : []),
        acts.edit('agent'),
      ].join('\n');
    const reply = random() < 0.3 ? 'TASK_FAILED: no' : 'TASK_COMPLETED';
    const meanwhile = acts.some('meanwhile', { count: acts.pick([0, 0, 1, 2]), mayUseGit: true });
    project.write({
      '../rig/agent': tell(`agent (${reply})`, work()),
      ...(lanes > 1 ? { '../rig/second-agent': tell('second agent', work()) } : {}),
      '../rig/reply': `${reply}\n`,
      '../rig/during-check': `cd '${project.root}'\n${tell('user, during the check', meanwhile)}`,
    });
    project.script([{ steps: [{ run: 'sh "$HOME/rig/act"' }], reply }]);
  };
  const steps = {
    async run() {
      prepareRun();
      const { code, all } = await project.run(...flags);
      story.push(all);
      if (/Halted: (Exception|StateDamaged)/.test(all)) faults.push(all);
      isCutOff &&= code === 1;
      return code === 2 ? `halted as ${project.halt().kind}` : `exit ${code}`;
    },
    async kill() {
      prepareRun();
      const plan = {
        when: acts.pick(['before', 'after']),
        spawns: true,
        point: 10 + Math.floor(random() * CRASH_POINTS),
      };
      const { signal, all } = await crashAt(project, plan, ...flags);
      story.push(all);
      if (/Halted: (Exception|StateDamaged)|unexpected error/.test(all)) faults.push(all);
      // Otherwise the user could race the watchdog, and the seed would not decide what happens.
      // A runner that is killed before it has one leaves its lock to the next.
      if (signal) await until(() => project.locks().every(({ watchdog }) => watchdog === null));
      isCutOff ||= Boolean(signal);
      return signal ? 'killed' : 'ended first';
    },
    rollback: () => project.rollback().then(({ conflicts }) => (conflicts.length > 0 ? 'some left alone' : 'done')),
    undo: () => project.undo(acts.pick(completedTasks(project.state())).key).then(() => 'done'),
    async merge() {
      const refusal = await project.merge().then(
        () => null,
        (error) => error,
      );
      if (!(refusal instanceof UserError)) return refusal ? Promise.reject(refusal) : 'done';
      const [advice = 'true'] = refusal.message.match(/(?<=^ {2})git .*/m) ?? [];
      const remedy = `git add -A; git commit -qm Mine; git switch -q --no-overwrite-ignore main; ${advice}`;
      project.shell(tell(`user, told "${refusal.message}"`, `set +e; ${remedy}; true`));
      await project.merge();
      return 'done after the remedy';
    },
    clean: () => project.clean().then(([first]) => first?.kind ?? 'nothing to do'),
  };

  for (let index = 0; index < STEPS_PER_SEQUENCE && faults.length === 0; index++) {
    const name = acts.pick(sensibleSteps(project));
    const usersActs = acts.some('user', { count: acts.pick([0, 1, 2, 3]), mayUseGit: true });
    // A dirty tree would make most of these runs refuse.
    const tidiesUp = way.at(-1) === '--commit' && random() < (index === 0 ? 0.9 : 0.4);
    const editsData = random() < 0.4 ? `{ ${acts.editData()}; } 2>/dev/null || true` : '';
    const tidying = tidiesUp ? 'git add -A; git commit -qm Tidy || true' : '';
    project.shell(tell('user', [usersActs, editsData, tidying].join('\n')));
    const worktrees = worktreesOf(project);
    if (worktrees.length > 0 && random() < 0.6) {
      const lane = acts.pick(worktrees);
      const edits = acts.some('user', { count: acts.pick([1, 2]), mayUseGit: false });
      project.shell(tell(`user, in ${lane}`, edits), lane);
      outcomes.push('edits by hand in a lane');
    }
    if (index > 0 && random() < 0.15) {
      const folder = worktrees[0] ?? project.root;
      project.shell(tell(`user, in ${folder}`, `${acts.tickByHand()} || true`), folder);
      outcomes.push('ticks by hand');
    }
    const outcome = await steps[name]().catch((error) => {
      if (!(error instanceof UserError)) faults.push(error.stack);
      story.push(error.message);
      return 'refused';
    });
    story.push(`${name}: ${outcome}`);
    outcomes.push(`${name}: ${outcome}`);
    faults.push(...lostContent(project, { isCutOff }));
    for (const commit of newCommits(project, knownCommits)) {
      knownCommits.add(commit.id);
      outcomes.push('commits made');
      faults.push(...unverifiedContent(project, commit));
    }
  }
  return { faults, outcomes, story, home: project.home };
}

const completedTasks = (state) => allRecords(state).filter(({ state }) => state === 'done');

/** The run's own worktree comes first. */
const worktreesOf = (project) =>
  [...project.git('worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm)]
    .map(([, path]) => path)
    .filter((path) => path !== project.root && existsSync(path))
    .sort();

/** Steps that have something to work on are the more likely ones. */
function sensibleSteps(project) {
  const steps = ['run', 'run', 'kill'];
  if (!project.exists('.antigravity/runs') || project.runs().length === 0) return steps;
  const state = project.state();
  const hasWorkToMerge = state.started?.worktree && !state.merged && allRecords(state).some(({ commit }) => commit);
  if (unfinishedTasks(state).length > 0) steps.push('rollback', 'rollback');
  if (completedTasks(state).length > 0) steps.push('undo', 'undo');
  if (hasWorkToMerge) steps.push('merge', 'merge', 'merge', 'merge');
  return [...steps, ...(state.merged ? ['clean', 'clean', 'clean', 'clean'] : ['clean'])];
}

function newProject(lanes) {
  const options = lanes > 1 ? ' <!-- runner after: [] -->' : '';
  const project = new WorktreeProject({
    tasks: ['one', 'two', 'three', 'four'].map((name) => `- [ ] Add ${name}${options}\n`).join(''),
    files: { ...TRACKED_FILES, '../rig/act': AGENT, '../rig/check': CHECK },
    settings: {
      terminal: { agent: 'custom', agentCommand: 'sh', oneShotArguments: ['-c', 'sh "$HOME/rig/act"'] },
      build: { commands: [{ name: 'test', command: 'sh "$HOME/rig/check"' }] },
    },
  });
  project.git('branch', 'side');
  project.write(IGNORED_FILES);
  return project;
}
