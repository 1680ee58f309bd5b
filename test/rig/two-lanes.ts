import { InProcessProject } from './in-process.ts';
import { hold } from './scripted-agents.ts';

export const TWO = '- [ ] 1. Add one\n- [ ] 2. Add two\n';

/** Two tasks in two lanes. Both first sessions are under way before either ends, and task 1 is integrated first. */
export async function runTogether({ one, two, retries = [], ...contents }) {
  const first = hold();
  const second = hold();
  const project = new InProcessProject({
    git: true,
    lanes: 2,
    tasks: TWO,
    rules: [
      { when: 'Add one', times: 1, steps: [one, first.step] },
      { when: 'Add two', times: 1, steps: [two, second.step] },
      ...retries,
    ],
    ...contents,
  });
  const { done } = project.start(['--commit']);
  await Promise.race([Promise.all([first.reached, second.reached]), done]);
  const marksMeanwhile = project.marks();
  first.release();
  await project.logged('task.completed');
  second.release();
  return { project, marksMeanwhile, ...(await done) };
}
