// Records runs that stopped at awkward moments, so that tests can show that later releases resume them.
// Run it once for each stored format, with that release's build:
//   AGY_RUNNER_CLI=/path/to/dist/cli.js npx tsx scripts/record-fixtures.ts
import { crashAt } from '../test/rig/crashing.ts';
import { until } from '../test/rig/files.ts';
import setup from '../test/rig/global-setup.ts';
import { adds, blocks, Project, working } from '../test/rig/project.ts';
import { storeProject } from '../test/rig/stored-run.ts';

const newProject = (secondTask, git = false) =>
  new Project({
    git,
    tasks: '- [ ] 1. Add one\n- [ ] 2. Add two\n- [ ] 3. Add three\n',
    rules: [adds('one'), secondTask],
    settings: {
      retry: { maxRetries: 1 },
      build: { commands: [{ name: 'test', command: '! grep -s wrong *.lua' }] },
    },
  });

const WRONG = adds('two', { steps: [{ write: { 'two.lua': 'return "wrong"\n' } }] });

async function killWhen(project, moment) {
  const { child } = project.start(['--one-shot']);
  await moment(project);
  child.kill('SIGKILL');
  await project.watchdogDone();
  return project;
}

const isWaiting = (project) => project.runs().length > 0 && project.events('wait.started').length > 0;

const RECORDINGS = {
  'killed-in-session': () => killWhen(newProject(blocks('two')), working),

  'killed-in-wait': () =>
    killWhen(newProject(adds('two', { fault: 'quota', resetsIn: '20s' })), (project) =>
      until(() => isWaiting(project)),
    ),

  async 'verified-not-committed'() {
    const project = newProject(adds('two'), true);
    const plan = { when: 'after', point: 'task.verified', from: { event: 'task.completed', count: 1 } };
    await crashAt(project, plan, '--one-shot', '--commit', '--max-tasks', '2');
    await project.watchdogDone();
    return project;
  },

  async halted() {
    const project = newProject(WRONG, true);
    await project.exits(2, '--one-shot', '--commit');
    return project;
  },

  async worktree() {
    const project = newProject(WRONG, true);
    await project.exits(2, '--one-shot', '--worktree');
    return project;
  },
};

process.on('exit', setup());
for (const [name, record] of Object.entries(RECORDINGS)) {
  const project = await record();
  storeProject(project, project.events('run.started')[0].version, name);
}
