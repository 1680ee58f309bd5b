import type { TaskRecord } from '../log/state.ts';
import type { Workspace } from '../task/ports.ts';
import type { ProtectServices } from '../task/protect.ts';
import type { Copy } from '../verify/changes.ts';
import { type Check, type CheckResult, describeResult, failedWithoutTestNames, isDue } from '../verify/checks.ts';
import type { CheckRunner } from '../verify/ports.ts';
import { type ChecksEffect, collectChecks, logChecksBegin } from './collect-checks.ts';

export interface CheckRunOptions {
  /** Whose work is checked. Null for a baseline. */
  task: TaskRecord | null;
  /** The checks of the last run, which tell whether dependencies have changed. */
  previous: Check[] | null;
  outputFile: string;
  signal: AbortSignal;
}

/** Runs checks in a workspace for one verdict or one baseline, logs them, and follows what they do to the files. */
export class WorkspaceCheckRunner implements CheckRunner {
  private hasBegun = false;

  constructor(
    private readonly services: ProtectServices,
    private readonly workspace: Workspace,
    /** What the workspace holds when the checks are given it. */
    private readonly tree: string,
    private readonly options: CheckRunOptions,
  ) {}

  async run(checks: Check[]): Promise<CheckResult[]> {
    const due = checks.filter((check) => isDue(check, this.options.previous));
    return this.runInOrder(due);
  }

  runInCopy({ overrides, description }: Copy, checks: Check[], tree = this.tree): Promise<CheckResult[]> {
    // The copy shares the workspace's dependencies.
    const withoutInstall = checks.filter(({ stage }) => stage !== 'install');
    return this.workspace.checks.inCopy(tree, overrides, (root) =>
      this.runInOrder(withoutInstall, { root, description }),
    );
  }

  /** Call it after the last run. If the runs are cut short, the end of the launch does the same. */
  async collect(): Promise<ChecksEffect> {
    const effect = await collectChecks(this.services, this.workspace, this.options.task);
    return effect ?? { tree: this.tree, offending: [], restored: [] };
  }

  private async runInOrder(checks: Check[], copy?: { root: string; description: string }): Promise<CheckResult[]> {
    const { log } = this.services;
    const { outputFile, signal } = this.options;
    const task = this.options.task?.key ?? null;
    const results: CheckResult[] = [];
    for (const check of checks) {
      const { name, stage, command } = check;
      const replay = copy !== undefined;
      if (!this.hasBegun) logChecksBegin(log, this.workspace, this.options.task, this.tree);
      this.hasBegun = true;
      log.record({ type: 'check.started', task, name, stage, command, file: outputFile, replay });
      const result = await this.workspace.checks.run(check, outputFile, signal, copy);
      const { outcome, milliseconds } = result;
      log.record({ type: 'check.ended', task, name, outcome, detail: describeResult(result), milliseconds });
      results.push(result);
      if (stage !== 'test' && failedWithoutTestNames(result)) break;
    }
    return results;
  }
}
