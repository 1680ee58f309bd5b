#!/usr/bin/env node

import { Argument, Command, Option } from 'commander';
import { description, version } from '../../package.json';
import { flagOf, KEPT_SWITCHES } from '../engine/config/choices.ts';
import {
  addAgentFlags,
  addDetachFlag,
  addOutputFlags,
  addProjectFlags,
  addRunFlags,
  issueNumber,
  jobCount,
  nonNegativeNumber,
  wholeNumberFrom,
} from './flags.ts';

const DEFAULT_WIDTH = 80;
const ABOUT_KEPT_FLAGS = `A resumed run remembers --jobs, and these flags:
  ${KEPT_SWITCHES.map((name) => `--${flagOf(name)}`).join(' ')}
To turn one of them off again, use its --no- form, such as --no-plan.`;
const EXIT_CODES = 'Exit codes: 0 done, 1 could not start, 2 halted with a report, 130 stopped.';
const EXAMPLES = `Examples:
  $ agy-runner demo                        watch a run; no account is needed
  $ agy-runner --goal "Add a CSV export"   have a plan written, and run it
  $ agy-runner -t plan.md --dry-run        see what would be done with your plan
  $ agy-runner status --help               see the flags of one command`;

/** Commands are imported when they are run, so that --help costs next to nothing. */
type LoadCommand = () => Promise<(flags: never, argument: string | undefined) => Promise<number>>;

const program = new Command('agy-runner')
  .description(description)
  .version(version, '-V, --version', 'show the version')
  .helpOption('-h, --help', 'show this help')
  .showSuggestionAfterError()
  .configureHelp({ subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(' [options]', '') })
  .configureOutput({
    outputError: (text, write) => write(`${text.trimEnd().replace(/\n/g, ' ')} See "agy-runner --help".\n`),
  });

program.commandsGroup('Commands that start work:');

const run = addCommand('run', async () => (await import('./commands/run.ts')).run);
run.description('work through the checklist, or resume an unfinished run (the default)');
addRunFlags(run);
run.addHelpText('after', `\n${ABOUT_KEPT_FLAGS}`);
// As the default command, it is also given any word that names no command.
run.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
  if (word !== undefined) run.error(`error: unknown command '${word}'. A checklist is named with --tasks.`);
});

const plan = addCommand('plan [goal...]', async () => (await import('./commands/run.ts')).plan);
plan.description('have a plan written for a goal, without running it');
plan.option('--from <file>', "take the goal from a document, an issue's text or another tool's plan");
plan.addOption(
  new Option('--issue <n>', 'take the goal from this GitHub issue').argParser(issueNumber).conflicts('from'),
);
plan.option('-j, --jobs <n>', 'plan for this many tasks to run at once', jobCount);
addAgentFlags(plan);
addOutputFlags(plan);

addCommand('approve', async () => (await import('./commands/approve.ts')).approve)
  .description('read a plan, and allow it to run')
  .option('--yes', 'approve it without asking');

const review = addCommand('review', async () => (await import('./commands/review.ts')).review);
review.description('have the agent review your uncommitted changes');
addAgentFlags(review);

program.commandsGroup('Commands that show a run:');

addCommand('status [run]', async () => (await import('./commands/show.ts')).status)
  .description('show where a run stands, and what to do next')
  .option('--json', 'print it as JSON')
  .option('--events <n>', 'also show this many of the latest events', wholeNumberFrom(0))
  .addOption(new Option('--wait', "first wait for the run's end, and exit with its code").conflicts('all'))
  .option('--all', 'list all runs');

const attach = addCommand('attach [run]', async () => (await import('./commands/show.ts')).attach);
attach.description('open the dashboard of a live or past run');

addCommand('report [run]', async () => (await import('./commands/show.ts')).report)
  .description("print a run's report")
  .option('--open', 'open it as a page, with the diff and the evidence');

addCommand('logs [run]', async () => (await import('./commands/show.ts')).logs)
  .description('show the prompts, and what the agent and the checks printed')
  .option('--task <id>', 'show only this task');

addCommand('diff [run]', async () => (await import('./commands/show.ts')).diff)
  .description('show what the run changed')
  .option('--task <id>', 'show only what this task changed')
  .addOption(new Option('--stat', 'count the lines added and removed in each file').conflicts('nameOnly'))
  .option('--name-only', 'list only the paths');

program.commandsGroup('Commands that steer a run:');

addCommand('answer <text...>', async () => (await import('./commands/steer.ts')).answer)
  .description("answer the agent's question")
  .option('--task <id>', 'the task that asked, if several have');

addCommand('hint <text...>', async () => (await import('./commands/steer.ts')).hint)
  .description("add your advice to the agent's later prompts")
  .option('--task <id>', 'only to the prompts of this task or group');

addCommand('add <text...>', async () => (await import('./commands/add.ts')).add).description(
  "append a task to a run's plan",
);

addCommand('pause', async () => (await import('./commands/steer.ts')).pause).description(
  'pause a live run before its next agent session',
);
addCommand('resume', async () => (await import('./commands/steer.ts')).resume).description('let a paused run go on');
addCommand('stop', async () => (await import('./commands/steer.ts')).stop).description(
  'stop a live run; running again resumes it',
);

addCommand('redo <id>', async () => (await import('./commands/steer.ts')).redo)
  .description('reopen a finished task, and leave its work in place')
  .option('--note <text>', 'tell the agent why');

addCommand('rollback', async () => (await import('./commands/rollback.ts')).rollback)
  .description("save a failed or unfinished task's changes, and undo them")
  .option('--task <id>', 'undo this task, even if it is finished, and reopen it')
  .option('--note <text>', 'with a finished task: tell the agent why')
  .option('--yes', 'undo it without asking');

program.commandsGroup('Commands for after a run:');

addCommand('merge [run]', async () => (await import('./commands/merge.ts')).merge)
  .description("check a --worktree run's commits with your branch, and bring them in")
  .option('--rebase', 'land a straight line of commits, and check each');

const update = addCommand('update [run]', async () => (await import('./commands/land.ts')).update);
update.description("bring your branch into the run's, and have the agent fit the two");
addAgentFlags(update);
addOutputFlags(update);
addDetachFlag(update);

const revise = addCommand('revise [text...]', async () => (await import('./commands/add.ts')).revise);
revise.description('have the agent deal with comments on the work');
revise.option('--from <file>', 'read the comments from a file').option('--pr', "take them from the run's pull request");
addAgentFlags(revise);
addOutputFlags(revise);
addDetachFlag(revise);

const commit = addCommand('commit [run]', async () => (await import('./commands/land.ts')).commit);
commit.description('make one commit for each task of a run that made none');

const pr = addCommand('pr [run]', async () => (await import('./commands/pr.ts')).pr)
  .description("push the run's branch, and open a pull request")
  .option('--draft', 'open it as a draft')
  .option('--watch', 'then mend red CI, comments and conflicts until it is green')
  .option('--yes', "do not ask before pushing more than the run's commits");
addAgentFlags(pr);

addCommand('clean [run]', async () => (await import('./commands/clean.ts')).clean)
  .description('remove finished runs and their worktrees')
  .option('--older-than-days <n>', 'remove only runs idle for this long, and saved copies as old', nonNegativeNumber)
  .option('--dry-run', 'only say what would be removed')
  .option('--force', 'also remove unmerged and unfinished runs, and all saved copies');

program.commandsGroup('Commands for getting started:');

const demo = addCommand('demo', async () => (await import('./commands/run.ts')).demo);
demo.description('run a sample project with a simulated agent');
demo.option('--goal', 'start from one sentence, in an empty folder');
demo.addOption(new Option('-j, --jobs <n>', 'run this many tasks at once').argParser(jobCount).conflicts('goal'));
addOutputFlags(demo);

const init = addCommand('init', async () => (await import('./commands/set-up.ts')).init);
init.description('write agy-runner.yaml and a sample tasks.md');

const doctor = addCommand('doctor', async () => (await import('./commands/set-up.ts')).doctor);
doctor.description('check that everything a run needs is in place');
doctor.option('--json', 'print the results as JSON');
addAgentFlags(doctor);

program
  .command('completion')
  .description('print a script that sets up tab completion')
  .addArgument(new Argument('<shell>', 'the shell that you use').choices(['bash', 'zsh', 'fish', 'powershell']))
  .action(async (shell: string) => (await import('./completion.ts')).printScript(program.name(), shell));

addCommand('serve <address>', async () => (await import('./commands/serve.ts')).serve, { hidden: true });

// Those scripts call this on each press of Tab.
program
  .command('complete [words...]', { hidden: true })
  .action(async (words: string[]) => (await import('./completion.ts')).printSuggestions(program, words));

program.helpCommand('help [command]', 'show the flags of a command');
program.addHelpText('after', () => ['', helpOfRun(run), ABOUT_KEPT_FLAGS, '', EXIT_CODES, '', EXAMPLES].join('\n'));

// A text may be a list. No flag has a space after its dashes, so such a word is kept from being read as one.
await program.parseAsync(process.argv.map((word) => word.replace(/^-+\s/, ' $&')));

function addCommand(usage: string, load: LoadCommand, { hidden = false } = {}): Command {
  const command = program.command(usage, { isDefault: usage === 'run', hidden });
  return addProjectFlags(command)
    .optionsGroup('Options:')
    .action(async () => {
      // So that a stack trace in run.log names source files. Node reads the map of each file that is loaded from here on.
      process.setSourceMapsEnabled(true);
      const [action, { exitWith }] = await Promise.all([load(), import('./exit.ts')]);
      const argument = command.args.length > 0 ? command.args.join(' ') : undefined;
      await exitWith(() => action(command.opts() as never, argument));
    });
}

/** The flags of `run` in their groups. It is the default command, so they belong in the program's own help too. */
function helpOfRun(run: Command): string {
  const help = run.createHelp();
  help.prepareContext({ helpWidth: process.stdout.isTTY ? process.stdout.columns : DEFAULT_WIDTH });
  const termWidth = help.longestOptionTermLength(run, help);
  const format = (option: Option): string =>
    help.formatItem(help.optionTerm(option), termWidth, help.optionDescription(option), help);
  const shown = run.options.filter(({ hidden }) => !hidden);
  const groups = help.groupItems(shown, shown, ({ helpGroupHeading }) => helpGroupHeading ?? 'Options:');
  const lines = [...groups].flatMap(([heading, options]) => help.formatItemList(heading, options.map(format), help));
  return ['The flags below are those of "run", which is what agy-runner does by default.', '', ...lines].join('\n');
}
