import { WorkspaceLock } from '../../src/adapters/workspace/workspace-lock.ts';
import { adapters } from '../../src/cli/adapters.ts';
import { mergeLocked } from '../../src/cli/merge-run.ts';
import { runToTell } from '../../src/cli/tell-run.ts';
import { cleanUp } from '../../src/engine/manage/clean.ts';
import { InProcessProject } from './in-process.ts';

/** A git repository whose runs, merges and cleans all happen in the test's own process. */
export class WorktreeProject extends InProcessProject {
  constructor(contents = {}) {
    super({ git: true, ...contents });
  }

  /** A project after a `--worktree` run in which the agent typed one shell command for each task. */
  static async afterRun(commands, { prepare = () => {}, exitCode = 0, ...contents } = {}) {
    const project = new WorktreeProject({
      tasks: commands.map((_, index) => `- [ ] Add part ${index + 1}\n`).join(''),
      rules: commands.map((run) => ({ times: 1, steps: [{ run }] })),
      ...contents,
    });
    prepare(project);
    await project.exits(exitCode, '--worktree', '--no-build-validation');
    return project;
  }

  worktree = () => this.events('run.started')[0].worktree;

  inWorktree = (command) => this.shell(command, this.worktree().path);

  merge = ({ rebase = false } = {}) =>
    this.inEnvironment(async () => {
      const { project, runId } = await runToTell({ workspace: this.root });
      const request = { wantsLine: rebase, signal: new AbortController().signal, onEvent() {} };
      return WorkspaceLock.during(project, null, (lock) => mergeLocked(project, lock, runId, request));
    });

  /** As `update` does. */
  update = (...args) => this.start(args, { options: { update: 'only' } }).done;

  /** What became of each run and each folder of saved copies. */
  clean = (request = {}) =>
    this.withLock({}, async (project) => {
      const results = [];
      const whole = { runIds: null, olderThanDays: null, force: false, dryRun: false, ...request };
      for await (const result of cleanUp(adapters, project, whole)) results.push(result);
      return results;
    });

  /** Adds a submodule that holds `v.lua`. */
  addSubmodule(path) {
    this.shell(`git init -q ../library; cd ../library; echo 'v = 1' > v.lua; git add -A; git commit -qm Library`);
    this.shell(`git submodule -q add ../library ${path}; git commit -qm Submodule`);
  }
}
