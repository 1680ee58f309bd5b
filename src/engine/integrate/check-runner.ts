import type { RunLog } from '../log/run-log.ts';
import type { Workspace } from '../task/ports.ts';
import { withoutCheckFiles } from '../task/task-changes.ts';
import type { Overrides } from '../verify/changes.ts';
import { type Check, type CheckResult, describeResult, failedWithoutTestNames, isDue } from '../verify/checks.ts';
import { leftByChecks } from '../verify/file-kinds.ts';
import type { CheckRunner } from '../verify/ports.ts';

export interface CheckRunOptions {
  /** The key of the task whose work is checked. Null for a baseline. */
  task: string | null;
  /** The checks of the last run, which tell whether dependencies have changed. */
  previous: Check[] | null;
  outputFile: string;
  signal: AbortSignal;
}

/** Runs checks in a workspace for one verdict or one baseline, logs them, and follows what they do to the files. */
export class WorkspaceCheckRunner implements CheckRunner {
  constructor(
    private readonly log: RunLog,
    private readonly workspace: Workspace,
    /** The workspace's content: at first what the checks are given, and then what they have left. */
    public tree: string,
    private readonly options: CheckRunOptions,
  ) {}

  async run(checks: Check[]): Promise<CheckResult[]> {
    const due = checks.filter((check) => isDue(check, this.options.previous));
    if (due.length === 0) return [];
    try {
      return await this.runInOrder(due);
    } finally {
      await this.noteLeftFiles();
    }
  }

  runInCopy(checks: Check[], overrides: Overrides): Promise<CheckResult[]> {
    // The copy shares the workspace's dependencies.
    const withoutInstall = checks.filter(({ stage }) => stage !== 'install');
    return this.workspace.checks.inCopy(this.tree, overrides, (root) => this.runInOrder(withoutInstall, root));
  }

  private async runInOrder(checks: Check[], root?: string): Promise<CheckResult[]> {
    const { task, outputFile, signal } = this.options;
    const results: CheckResult[] = [];
    for (const check of checks) {
      const { name, stage, command } = check;
      const replay = root !== undefined;
      this.log.record({ type: 'check.started', task, name, stage, command, file: outputFile, replay });
      const result = await this.workspace.checks.run(check, outputFile, signal, root);
      const { outcome, milliseconds } = result;
      this.log.record({ type: 'check.ended', task, name, outcome, detail: describeResult(result), milliseconds });
      results.push(result);
      if (stage !== 'test' && failedWithoutTestNames(result)) break;
    }
    return results;
  }

  private async noteLeftFiles(): Promise<void> {
    const { snapshots } = this.workspace;
    const before = this.tree;
    this.tree = await snapshots.take();
    const paths = leftByChecks(withoutCheckFiles(await snapshots.changes(before, this.tree), this.log.state));
    if (paths.length > 0) this.log.record({ type: 'checks.left', task: this.options.task, paths });
  }
}
