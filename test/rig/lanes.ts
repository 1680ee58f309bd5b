import { linesOf, until } from './files.ts';
import { adds } from './project.ts';
import { hold } from './scripted-agents.ts';
import { WorktreeProject } from './worktree-project.ts';

/** A checklist whose tasks need no other. */
export const independent = (...names) =>
  names.map((name, index) => `- [ ] ${index + 1}. Add ${name} <!-- runner after: [] -->\n`).join('');

export const testCommand = (command) => ({ build: { commands: [{ name: 'test', command }] } });

/** What a test may ask about the branch of a project's newest run. */
export function branchOf(project) {
  const { branch, path } = project.events('run.started')[0].worktree;
  return {
    path,
    commits: () => project.git('rev-list', '--reverse', `main..${branch}`).split('\n').filter(Boolean),
    read: (name) => project.git('show', `${branch}:${name}`),
    files: () => project.git('ls-tree', '-r', '--name-only', branch).split('\n'),
    marks: () =>
      linesOf(`${path}/tasks.md`)
        .flatMap((line) => /^- \[(.)\]/.exec(line)?.[1] ?? [])
        .join(''),
  };
}

/** Two tasks in two lanes. Both first sessions are under way before either ends, and task 1 is settled first. */
export async function runTogether({ one, two, first = {}, later = [], args = [], prepare = () => {}, ...contents }) {
  const holds = [hold(), hold()];
  const project = new WorktreeProject({
    tasks: independent('one', 'two'),
    rules: [
      { when: '1. Add one', role: 'implement', times: 1, steps: [one, holds[0].step], ...first },
      { when: '2. Add two', role: 'implement', times: 1, steps: [two, holds[1].step] },
      ...later,
    ],
    ...contents,
  });
  prepare(project);
  const { done } = project.start(['--jobs', '2', ...args]);
  await Promise.race([Promise.all(holds.map(({ reached }) => reached)), done]);
  holds[0].release();
  const isSettled = ({ type }) => ['task.completed', 'run.halting', 'task.setAside'].includes(type);
  await until(
    () => project.events().some(isSettled),
    () => `task 1 is settled: ${project.events().map(({ type }) => type)}`,
  );
  holds[1].release();
  return { project, branch: branchOf(project), ...(await done) };
}

export const writes = (name) => adds(name).steps[0];
export const BOTH = { one: writes('one'), two: writes('two') };
export const FIRST_FAILS = { ...BOTH, first: { reply: 'TASK_COMPLETED' }, settings: testCommand('! test -f one.lua') };
export const taskIds = (project) => project.sessions().map(({ taskId }) => taskId);
