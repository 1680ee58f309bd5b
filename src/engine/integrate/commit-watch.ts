import type { TaskRecord } from '../log/state.ts';
import { pathsOf } from '../verify/changes.ts';
import { collectChecks, logChecksBegin } from './collect-checks.ts';
import type { IntegratorServices } from './ports.ts';
import { verdictStands } from './rejudge.ts';

/** Watches the head while a task is being committed, because a hook or the user may change it until the last moment. */
export class CommitWatch {
  /** What the head held when it was last looked at. */
  private tree: string;
  private hasLooked = false;

  constructor(
    private readonly services: IntegratorServices,
    private readonly task: TaskRecord,
    readonly verifiedTree: string,
  ) {
    this.tree = verifiedTree;
  }

  /** Hooks often run the tests, so they are guarded as the checks are. */
  beforeHooks(): void {
    logChecksBegin(this.services.log, this.services.head, this.task, this.tree);
  }

  async confirm(): Promise<string[] | null> {
    const { services, task, verifiedTree } = this;
    const { snapshots } = services.head;
    const tree = (await collectChecks(services, services.head, task))?.tree ?? (await snapshots.take());
    this.tree = tree;
    this.hasLooked = true;
    // What the operator has accepted is committed as it was then, and there is no verdict to make again.
    const wasAccepted = task.flags.some(({ kind }) => kind === 'operatorAccepted');
    const stands = wasAccepted || (await verdictStands(services, snapshots, task, { judged: verifiedTree, tree }));
    return stands ? pathsOf(await snapshots.changes(verifiedTree, tree)) : null;
  }

  /** Null if the commit had been made by an earlier launch, so that nothing was looked at. */
  async treeAfterCommit(): Promise<string | null> {
    const afterHook = await collectChecks(this.services, this.services.head, this.task);
    return afterHook?.tree ?? (this.hasLooked ? this.tree : null);
  }
}
