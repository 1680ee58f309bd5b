import { fromGoal } from '../from-goal.ts';
import type { Flags } from '../project.ts';

export default function plan(flags: Flags & { from?: string }, goal: string | undefined): Promise<number> {
  return fromGoal(flags, { goal, from: flags.from, runs: false });
}
