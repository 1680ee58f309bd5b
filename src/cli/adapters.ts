import { history } from '../adapters/git/questions.ts';
import { systemClock } from '../adapters/host/clock.ts';
import { gitHub } from '../adapters/host/github.ts';
import { remotes } from '../adapters/host/remotes.ts';
import { planStore } from '../adapters/store/plan-records.ts';
import { disk } from '../adapters/store/project.ts';
import { runStore } from '../adapters/store/run-store.ts';
import { checkout } from '../adapters/workspace/checkout.ts';
import { leftovers } from '../adapters/workspace/leftovers.ts';
import { merging } from '../adapters/workspace/merging.ts';
import { worktrees } from '../adapters/workspace/worktree.ts';

/** The ports that need no run. Each function of the engine names those that it uses. */
export const adapters = {
  disk,
  runs: runStore,
  plans: planStore,
  history,
  checkout,
  worktrees,
  leftovers,
  merging,
  remotes,
  gitHub,
  clock: systemClock,
};
