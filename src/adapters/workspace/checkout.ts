import type { Checkout } from '../../engine/land/ports.ts';
import { changesBetween } from '../git/questions.ts';
import { fastForward, planCheckout } from './fast-forward.ts';
import { planMergeByHand } from './merge-by-hand.ts';
import { planInnerMoves } from './merge-inner.ts';
import { findOwnFiles } from './own-files.ts';
import { bringTicks, isChecklistAsCopied } from './worktree-checklist.ts';

export const checkout: Checkout = {
  async planFastForward({ project, worktree: { repository } }, from, to) {
    const plan = await planCheckout(repository, to, await changesBetween(repository, from, to), project.tasksFile);
    return { obstacles: plan.obstacles, apply: () => fastForward(plan) };
  },
  planInnerMoves,
  planMergeByHand,
  isChecklistAsCopied,
  bringTicks,
  filesOnlyInWorktree: async (run) => (await findOwnFiles(run)).files,
};
