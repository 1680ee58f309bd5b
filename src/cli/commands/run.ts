import { UserError } from '../../engine/errors.ts';
import { askForGoal } from '../choose-plan.ts';
import { reportFailedLaunch } from '../failed-launch.ts';
import type { Flags } from '../project.ts';
import { Runner } from '../runner.ts';

export default async function run(given: Flags): Promise<number> {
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
