#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from 'commander';
import { description, version } from '../../package.json';
import { AGENT_NAMES } from '../engine/config/agent-names.ts';
import { MAX_JOBS } from '../engine/config/jobs.ts';

const EXIT_CODES = 'Exit codes: 0 done, 1 could not start, 2 halted with a report, 130 stopped.';
const OPTION_COLUMN_WIDTH = 23;
const KEPT_FLAGS = ['plan', 'review', 'commit', 'allow-dirty', 'keep-going', 'audit', 'sandbox'];
const ABOUT_KEPT_FLAGS = `A resumed run keeps ${KEPT_FLAGS.map((flag) => `--${flag}`).join(' ')}.\nEach has a --no- form, such as --no-review. It keeps --jobs too.`;

/** Commands are imported when they are run, so that --help costs next to nothing. */
type LoadCommand = () => Promise<{ default: (flags: never, argument: string | undefined) => Promise<number> }>;

const program = new Command('agy-runner')
  .description(description)
  .version(version)
  .showSuggestionAfterError()
  .configureOutput({
    outputError: (text, write) => write(`${text.trimEnd().replace(/\n/g, ' ')} See "agy-runner --help".\n`),
  });

const run = addCommand('run', () => import('./commands/run.ts'));
run.description('work through the checklist, or resume an unfinished run (the default)');
addAgentFlags(run);
run
  .option('--goal <text>', 'write a plan for this, ask for your approval, and run it')
  .option('--yes', 'with --goal: do not ask')
  .option('--dry-run', 'preview; starts nothing and writes nothing')
  .option('--retry-failed', 'give a [!] task fresh attempts')
  .option('--task <id>', 'run one task, or one group')
  .option('--max-tasks <n>', 'stop after this many tasks', wholeNumberFrom(1))
  .addOption(
    new Option('--test <command>', 'a shell command in place of the detected checks (repeatable)')
      .argParser(collect)
      .conflicts('buildValidation'),
  )
  .option('--no-build-validation', 'run no build and no tests')
  .option('--allow <what>', 'a permission for every task (repeatable)', collect)
  .option('--commit', 'one commit for each verified task')
  .option('--worktree', 'work on a new branch in its own worktree (implies --commit)')
  .option('-j, --jobs <n>', 'run this many tasks at once (over 1 implies --worktree)', jobCount)
  .option('--allow-dirty', 'let --commit start with uncommitted changes')
  .option('--plan', 'a read-only planning session before each task')
  .option('--review', 'a read-only review session after each task')
  .option('--keep-going', 'set a failed or asking task aside, and run those that do not need it')
  .option('--audit', 'after the last task, hold the result against the plan')
  .option('--classify', 'ask what kind of work each task is, before the first')
  .option('--otel', 'send traces to an OpenTelemetry collector');
addOutputFlags(run);
for (const kept of KEPT_FLAGS) run.addOption(new Option(`--no-${kept}`).hideHelp());
run.addHelpText('after', `\n${ABOUT_KEPT_FLAGS}`);
// As the default command, it is also given any word that names no command.
run.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
  if (word !== undefined) run.error(`error: unknown command '${word}'. A checklist is named with --tasks.`);
});

const plan = addCommand('plan [goal...]', () => import('./commands/plan.ts'));
plan.description('write requirements, research and a checklist for a goal');
plan.option('--from <file>', "take the goal from a document, an issue's text or another tool's plan");
addAgentFlags(plan);
addOutputFlags(plan);

addCommand('approve', () => import('./commands/approve.ts'))
  .description('read a plan, with its commands and permissions, and allow it to run')
  .option('--yes', 'do not ask');

const demo = addCommand('demo', () => import('./commands/demo.ts'));
demo.description('the real runner on a sample project, with a simulated agent');
demo.option('--goal', 'start from one sentence, in an empty folder');
demo.addOption(new Option('-j, --jobs <n>', 'run this many tasks at once').argParser(jobCount).conflicts('goal'));
addOutputFlags(demo);

const init = addCommand('init', () => import('./commands/init.ts'));
init.description('write agy-runner.yaml, and a sample tasks.md if there is none');

const doctor = addCommand('doctor', () => import('./commands/doctor.ts'));
doctor.description('check the settings, checklist, git, PTY, agent and checks');
addAgentFlags(doctor);
doctor.option('--json', 'as JSON');

addCommand('status [run]', () => import('./commands/status.ts'))
  .description('where a run stands')
  .option('--json', 'as JSON')
  .option('--events <n>', 'also the last events', wholeNumberFrom(0))
  .option('--all', 'list the runs');

const attach = addCommand('attach [run]', () => import('./commands/attach.ts'));
attach.description('the dashboard, read-only, on a live or finished run');

addCommand('logs [run]', () => import('./commands/logs.ts'))
  .description('prompts, agent output and check output')
  .option('--task <id>', 'of one task');

addCommand('diff [run]', () => import('./commands/diff.ts'))
  .description('what the run changed')
  .option('--task <id>', 'what one task changed')
  .addOption(new Option('--stat', 'lines added and removed, by file').conflicts('nameOnly'))
  .option('--name-only', 'only the paths');

addCommand('answer <text...>', () => import('./commands/answer.ts'))
  .description("answer the agent's question")
  .option('--task <id>', 'the task that asked, if several have');

addCommand('hint <text...>', () => import('./commands/hint.ts'))
  .description('say something to every later session')
  .option('--task <id>', 'only to the sessions of this task or group');

addCommand('pause', () => import('./commands/pause.ts')).description('pause a live run before its next session');
addCommand('resume', () => import('./commands/resume.ts')).description('let a paused run go on');
addCommand('stop', () => import('./commands/stop.ts')).description('stop a live run, so that it can be resumed');

addCommand('redo <id>', () => import('./commands/redo.ts'))
  .description('reopen a finished task, and leave its work in place')
  .option('--note <text>', 'tell the agent why');

addCommand('rollback', () => import('./commands/rollback.ts'))
  .description("undo the unfinished or failed task's changes, after saving them")
  .option('--task <id>', 'undo this task, even if it is finished, and reopen it')
  .option('--note <text>', 'with a finished task: tell the agent why')
  .option('--yes', 'do not ask');

const merge = addCommand('merge [run]', () => import('./commands/merge.ts'));
merge.description("fast-forward the original branch to a worktree run's commits");

addCommand('pr [run]', () => import('./commands/pr.ts'))
  .description("push the run's branch, and open a pull request with its report")
  .option('--draft', 'as a draft');

addCommand('clean [run]', () => import('./commands/clean.ts'))
  .description('remove finished runs and their worktrees')
  .option('--older-than-days <n>', 'only runs last active before then, and saved copies as old', nonNegativeNumber)
  .option('--dry-run', 'only say what would go')
  .option('--force', 'unmerged and resumable runs too, and saved copies');

const review = addCommand('review', () => import('./commands/review.ts'));
review.description('one read-only agent review of the uncommitted changes');
addAgentFlags(review);

program.addHelpText('after', () => {
  const help = run.createHelp();
  const rows = run.options
    .filter(({ hidden }) => !hidden)
    .map((option) => `  ${help.optionTerm(option).padEnd(OPTION_COLUMN_WIDTH)} ${option.description}`);
  return `\nOptions of run:\n${rows.join('\n')}\n\n${ABOUT_KEPT_FLAGS}\n\n${EXIT_CODES}`;
});

await program.parseAsync();

function addCommand(usage: string, load: LoadCommand): Command {
  const command = program.command(usage, { isDefault: usage === 'run' });
  return command
    .option('-w, --workspace <path>', 'the project folder (default: the current directory)')
    .option('-t, --tasks <file>', 'the checklist or plan (default: tasks.md, or one that is found)')
    .option('-c, --config <file>', 'the settings (default: agy-runner.yaml, .yml or .json in the workspace)')
    .action(async () => {
      const [{ default: action }, { exitWith }] = await Promise.all([load(), import('./exit.ts')]);
      const argument = command.args.length > 0 ? command.args.join(' ') : undefined;
      await exitWith(() => action(command.opts() as never, argument));
    });
}

function addAgentFlags(command: Command): void {
  command
    .option('-m, --model <model>', "model id or display name (default: the agent's own)")
    .addOption(new Option('--agent <name>', 'the agent to drive').choices(AGENT_NAMES))
    .addOption(new Option('--one-shot', 'drive the agent over pipes').conflicts('interactive'))
    .option('--interactive', "drive the agent's own screen in a PTY")
    .addOption(
      new Option('--acp', 'drive the agent over the Agent Client Protocol').conflicts(['oneShot', 'interactive']),
    )
    .option('--sandbox', 'let agents and checks write only in the project');
}

function addOutputFlags(command: Command): void {
  command
    .option('--plain', 'lines in place of the dashboard (automatic without a terminal)')
    .option('--json', 'one JSON event a line, and nothing else')
    .option('-q, --quiet', 'only the summary')
    .option('-v, --verbose', 'lines, with agent and check output too');
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function wholeNumberFrom(min: number): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, ${min} or more.`);
  };
}

function jobCount(value: string): number {
  if (/^\d+$/.test(value) && Number(value) >= 1 && Number(value) <= MAX_JOBS) return Number(value);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_JOBS}.`);
}

function nonNegativeNumber(value: string): number {
  if (/^\d*\.?\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError('It must be a number, 0 or more.');
}
