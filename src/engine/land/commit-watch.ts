import type { TaskRecord } from '../log/state.ts';
import { collectChecks, logChecksBegin } from './collect-checks.ts';
import type { IntegratorServices } from './ports.ts';
import { verdictStands } from './rejudge.ts';

/** Watches the head while a task is being committed, because a hook or the user may change it until the last moment. */
export class CommitWatch {
  constructor(
    private readonly services: IntegratorServices,
    private readonly task: TaskRecord,
    readonly verifiedTree: string,
    /** What the head held when it was last looked at, if that was just now. */
    private tree: string | null,
  ) {}

  /** Hooks often run the tests, so they are guarded as the checks are. */
  beforeHooks(): void {
    logChecksBegin(this.services.log, this.services.head, this.task, this.tree ?? this.verifiedTree);
  }

  async confirm(): Promise<boolean> {
    const { services, task, verifiedTree } = this;
    const { snapshots } = services.head;
    const tree = (await collectChecks(services, services.head, task))?.tree ?? (await snapshots.take());
    this.tree = tree;
    // What the operator has accepted is committed as it was then, and there is no verdict to make again.
    const wasAccepted = task.flags.some(({ kind }) => kind === 'operatorAccepted');
    return wasAccepted || verdictStands(services, snapshots, task, { judged: verifiedTree, tree });
  }

  async treeAfterCommit(): Promise<string | null> {
    const afterHook = await collectChecks(this.services, this.services.head, this.task);
    return afterHook?.tree ?? this.tree;
  }
}
