import { Command, InvalidArgumentError, Option } from 'commander';
import { description, version } from '../../package.json';

// Commands are imported when they are run, so that --help costs next to nothing.
type Action = (flags: never, run: string | undefined) => Promise<number>;

const program = new Command('agy-runner')
  .description(description)
  .version(version)
  .showSuggestionAfterError()
  .configureOutput({
    outputError: (text, write) => write(`${text.trimEnd().replace(/\n/g, ' ')} See "agy-runner --help".\n`),
  });

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const atLeast =
  (least: number, whole = true) =>
  (value: string): number => {
    if ((whole ? /^\d+$/ : /^\d*\.?\d+$/).test(value) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It must be a ${whole ? 'whole ' : ''}number, ${least} or more.`);
  };

function command(usage: string, help: string, load: () => Promise<{ default: Action }>): Command {
  return program
    .command(usage, { isDefault: usage === 'run' })
    .description(help)
    .option('-w, --workspace <path>', 'the project folder (default: the current directory)')
    .option('-t, --tasks <file>', 'the checklist (default: tasks.md in the workspace)')
    .option('-c, --config <file>', 'the settings (default: agy-runner.yaml, .yml or .json in the workspace)')
    .action(async function (this: Command) {
      const [{ default: action }, { exitWith }] = await Promise.all([load(), import('./exit.ts')]);
      await exitWith(() => action(this.opts() as never, this.args[0]));
    });
}

const withOutputFlags = (to: Command): Command =>
  to
    .option('--plain', 'lines in place of the dashboard (automatic without a terminal)')
    .option('--json', 'one JSON event a line, and nothing else')
    .option('-q, --quiet', 'only the summary')
    .option('-v, --verbose', 'lines, with agent and check output too');

const withAgentFlags = (to: Command): Command =>
  to
    .option('-m, --model <model>', "model id or display name (default: the agent's own)")
    .addOption(
      new Option('--agent <name>', 'the agent to drive').choices(['agy', 'codex', 'gemini', 'claude', 'custom']),
    )
    .addOption(new Option('--one-shot', 'drive the agent over pipes').conflicts('interactive'))
    .option('--interactive', "drive the agent's own screen in a PTY");

const run = withOutputFlags(
  withAgentFlags(
    command(
      'run',
      'work through the checklist, or resume an unfinished run (the default)',
      () => import('./commands/run.ts'),
    ),
  )
    .option('--dry-run', 'preview; starts nothing and writes nothing')
    .option('--retry-failed', 'give a [!] task fresh attempts')
    .option('--task <id>', 'run one task, or one group')
    .option('--max-tasks <n>', 'stop after this many tasks', atLeast(1))
    .addOption(
      new Option('--test <command>', 'a shell command in place of the detected checks (repeatable)')
        .argParser(collect)
        .conflicts('buildValidation'),
    )
    .option('--no-build-validation', 'run no build and no tests')
    .option('--allow <what>', 'a permission for every task (repeatable)', collect)
    .option('--commit', 'one commit for each verified task')
    .option('--worktree', 'work on a new branch in its own worktree (implies --commit)')
    .option('--allow-dirty', 'let --commit start with uncommitted changes')
    .option('--plan', 'a read-only planning session before each task')
    .option('--review', 'a read-only review session after each task'),
);
run.allowExcessArguments().hook('preAction', ({ args: [word] }) => {
  if (word !== undefined) run.error(`error: unknown command '${word}'. A checklist is named with --tasks.`);
});

withOutputFlags(
  command('demo', 'the real runner on a sample project, with a simulated agent', () => import('./commands/demo.ts')),
);
command('init', 'write agy-runner.yaml, and a sample tasks.md if there is none', () => import('./commands/init.ts'));
withAgentFlags(
  command('doctor', 'check the settings, checklist, git, PTY, agent and checks', () => import('./commands/doctor.ts')),
).option('--json', 'as JSON');
command('status [run]', 'where a run stands', () => import('./commands/status.ts'))
  .option('--json', 'as JSON')
  .option('--events <n>', 'also the last events', atLeast(0))
  .option('--all', 'list the runs');
command('attach [run]', 'the dashboard, read-only, on a live or finished run', () => import('./commands/attach.ts'));
command('logs [run]', 'prompts, agent output and check output', () => import('./commands/logs.ts')).option(
  '--task <id>',
  'of one task',
);
command('diff [run]', 'what the run changed', () => import('./commands/diff.ts'))
  .option('--task <id>', 'what one task changed')
  .addOption(new Option('--stat', 'lines added and removed, by file').conflicts('nameOnly'))
  .option('--name-only', 'only the paths');
command(
  'rollback',
  "undo the unfinished or failed task's changes, after saving them",
  () => import('./commands/rollback.ts'),
).option('--yes', 'do not ask');
command(
  'merge [run]',
  "fast-forward the original branch to a worktree run's commits",
  () => import('./commands/merge.ts'),
);
command('clean [run]', 'remove finished runs and their worktrees', () => import('./commands/clean.ts'))
  .option('--older-than-days <n>', 'only runs last active before then', atLeast(0, false))
  .option('--dry-run', 'only say what would go')
  .option('--force', 'unmerged and resumable runs too');
withAgentFlags(
  command('review', 'one read-only agent review of the uncommitted changes', () => import('./commands/review.ts')),
);

program.addHelpText('after', () => {
  const help = run.createHelp();
  const rows = run.options.map((option) => `  ${help.optionTerm(option).padEnd(23)} ${option.description}`);
  return `\nOptions of run:\n${rows.join('\n')}\n\nExit codes: 0 done, 1 could not start, 2 halted with a report, 130 stopped.`;
});

await program.parseAsync();
