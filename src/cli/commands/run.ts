import { UserError } from '../../engine/errors.ts';
import { askForGoal } from '../choose-plan.ts';
import { reportFailedLaunch } from '../exit.ts';
import type { Flags } from '../project.ts';
import { Runner } from '../runner.ts';

export async function run(given: Flags): Promise<number> {
  if (given.yes && given.goal === undefined)
    return reportFailedLaunch(
      new UserError('--yes goes with --goal. A plan is approved with "agy-runner approve".'),
      given,
    );
  const asked = await askForGoal(given, 'Press Enter to leave.');
  const flags = asked ? { ...given, goal: asked, typed: [...process.argv.slice(2), '--goal', asked] } : given;
  if (flags.goal === undefined) return new Runner(flags).run();
  const { fromGoal } = await import('../from-goal.ts');
  return fromGoal(flags, { goal: flags.goal, runs: true });
}

export async function plan(flags: Flags & { from?: string }, goal: string | undefined): Promise<number> {
  const { fromGoal } = await import('../from-goal.ts');
  return fromGoal(flags, { goal, from: flags.from, runs: false });
}
