import { testCommand } from './lanes.ts';
import { WorktreeProject } from './worktree-project.ts';

/** Each `use NAME` in a Lua file needs a `define NAME`. It notes each content that it has seen. */
export const NAMES_CHECK = `echo $(cat *.lua) >> "$HOME/checked"
for name in $(sed -n 's/^use //p' *.lua); do grep -qx "define $name" *.lua || exit 1; done`;

/** A finished worktree run whose agent typed one of `work` for each task. Then the user typed `move`, and committed. */
export async function afterBaseMoved(work, move, { resolves = [], prepare = () => {}, ...contents } = {}) {
  const project = new WorktreeProject({
    tasks: work.map((_, index) => `- [ ] ${index + 1}. Add part ${index + 1}\n`).join(''),
    files: { 'base.lua': 'define sum\n' },
    settings: testCommand(NAMES_CHECK),
    rules: [
      ...resolves.map((run) => ({ role: 'resolve', times: 1, steps: [{ run }] })),
      { role: 'review', reply: 'REVIEW_APPROVED' },
      ...work.map((run) => ({ role: 'implement', times: 1, steps: [{ run }] })),
    ],
    ...contents,
  });
  prepare(project);
  await project.exits(0, '--worktree');
  project.shell(`${move}\ngit add -A; git commit -qm Mine`);
  return project;
}

/** All of the user's checkout that a refused command must leave as it is. */
export const checkoutOf = (project) => project.shell('git rev-parse HEAD; git status --porcelain; cat *.lua tasks.md');

/** The commits of `revision` that hold a conflict marker. */
export const commitsWithMarkers = (project, revision) =>
  project.shell(`git grep -lE '^(<{7}|>{7})' $(git rev-list ${revision}) || true`);
