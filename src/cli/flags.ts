import { type Command, InvalidArgumentError, Option } from 'commander';
import { AGENT_NAMES, flagOf, KEPT_SWITCHES, MAX_JOBS } from '../engine/config/choices.ts';

export const addProjectFlags = (command: Command): Command =>
  command
    .optionsGroup('Finding the project:')
    .option('-w, --workspace <path>', 'the project folder (default: the current directory)')
    .option('-t, --tasks <file>', 'the checklist or plan (default: tasks.md, or one that is found)')
    .option('-c, --config <file>', 'the settings (default: agy-runner.yaml, .yml or .json in the project)');

export function addRunFlags(run: Command): void {
  run
    .optionsGroup('Choosing what to run:')
    .option('--goal <text>', 'have a plan written for this goal, ask you to approve it, and run it')
    .option('--issue <n>', 'the same, for the goal that this GitHub issue describes', issueNumber)
    .option('--yes', 'with --goal or --issue: approve the plan without asking')
    .option('--dry-run', 'show the tasks, the checks and the prompt, and start nothing')
    .option('--task <id>', 'run only this task, or this group of tasks')
    .option('--max-tasks <n>', 'stop after this many tasks', wholeNumberFrom(1))
    .option('--retry-failed', 'try a failed task, marked [!], again')
    .option('--keep-going', 'when a task fails or asks a question, go on with those that do not need it')
    .option('-j, --jobs <n>', 'run up to this many tasks at once (more than 1 implies --worktree)', jobCount);
  addAgentFlags(run);
  run
    .optionsGroup('Checking the work:')
    .addOption(
      new Option('--test <command>', 'run this in place of the detected build and tests (repeatable)')
        .argParser(collect)
        .conflicts('buildValidation'),
    )
    .option('--no-build-validation', 'run no build and no tests')
    .option('--accept-baseline', 'start although the checks cannot see all of the work')
    .option('--allow <what>', 'give every task a permission, such as test-changes (repeatable)', collect)
    .option('--plan', 'have the agent plan each task before it changes files')
    .addOption(new Option('--review').hideHelp())
    .option('--no-review', 'save the second session that reviews each task')
    .option('--audit', 'after the last task, have the result compared with the plan')
    .option('--classify', 'before the first task, ask a model what kind of work each task is')
    .optionsGroup('Git:')
    .option('--commit', 'make one commit for each verified task')
    .option('--worktree', 'work on a new branch in a separate checkout (implies --commit)')
    .option('--allow-dirty', 'let --commit start although you have uncommitted changes');
  addOutputFlags(run);
  addDetachFlag(run);
  run.option('--otel', 'send traces to an OpenTelemetry collector');
  for (const kept of KEPT_SWITCHES.filter((name) => name !== 'sandbox' && name !== 'review'))
    run.addOption(new Option(`--no-${flagOf(kept)}`).hideHelp());
}

export function addAgentFlags(command: Command): void {
  command
    .optionsGroup('The agent:')
    .addOption(new Option('--agent <name>', 'the agent program').choices(AGENT_NAMES))
    .option('-m, --model <model>', "a model's id or display name (default: the agent's own)")
    .addOption(new Option('--one-shot', 'run the agent without its screen, over pipes').conflicts('interactive'))
    .option('--interactive', 'run the agent with its own screen, which you can type into')
    .addOption(
      new Option('--acp', 'talk to the agent over the Agent Client Protocol').conflicts(['oneShot', 'interactive']),
    )
    .option(
      '--sandbox',
      'start only if the agent and the checks can be confined (default: confine them where that works)',
    )
    .option('--no-sandbox', 'do not confine them');
}

export function addOutputFlags(command: Command): void {
  command
    .optionsGroup('Output:')
    .option('--plain', 'print lines in place of the dashboard (automatic without a terminal)')
    .option('--json', 'print one JSON event a line, and nothing else')
    .option('-q, --quiet', 'print only the summary')
    .option('-v, --verbose', 'print lines, with the output of the agent and the checks too');
}

export function addDetachFlag(command: Command): void {
  const help = 'run in the background, and return once the run has started';
  command.addOption(new Option('-d, --detach', help).conflicts('dryRun'));
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumberFrom(min: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, ${min} or more.`);
  };
}

export const issueNumber = (value: string): number => wholeNumberFrom(1)(value.replace(/^#/, ''));

export function jobCount(value: string): number {
  if (/^\d+$/.test(value) && Number(value) >= 1 && Number(value) <= MAX_JOBS) return Number(value);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_JOBS}.`);
}

export function nonNegativeNumber(value: string): number {
  if (/^\d*\.?\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a number, 0 or more.');
}
