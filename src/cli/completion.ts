// Tab completion. The library writes each shell's script, which then asks `agy-runner complete -- WORDS` what fits.

import { type OptionHandler, RootCommand, ShellCompDirective, script } from '@bomb.sh/tab';
import type { Command, Option } from 'commander';
import { PERMISSIONS } from '../engine/config/task-options.ts';

const NEEDS_PACKAGE = 'tab completion needs the package bash-completion, loaded before this script.';
const TAKES_PATH = /<(file|path)>$/;

export function printScript(name: string, shell: string): void {
  script(shell, name, name);
  // The other shells offer files when they are given no suggestion. Bash has to be told to.
  if (shell !== 'bash') return;
  console.log(`compopt -o default ${name}`);
  console.log(`type _get_comp_words_by_ref >/dev/null 2>&1 || echo '${name}: ${NEEDS_PACKAGE}' >&2`);
}

/** `typed` holds the words after the program's name. The last is the one to complete, and may be empty. */
export function printSuggestions(program: Command, typed: string[]): void {
  const words = typed[0]?.startsWith('-') ? ['run', ...typed] : typed;
  // The library always turns the shell's own completion of paths off.
  if (isAtPath(program, words)) console.log(`:${ShellCompDirective.ShellCompDirectiveDefault}`);
  else suggesterFor(program).parse(words);
}

function isAtPath(program: Command, words: string[]): boolean {
  const [before, current = ''] = words.slice(-2);
  const flag = current.startsWith('--') && current.includes('=') ? current.split('=')[0] : before;
  const options = program.commands.find((command) => command.name() === words[0])?.options ?? [];
  return (
    flag !== undefined &&
    options.some(({ short, long, flags }) => [short, long].includes(flag) && TAKES_PATH.test(flags))
  );
}

/** The library's adapter for commander is not used, because it has to be loaded before every command is parsed. */
function suggesterFor(program: Command): RootCommand {
  const root = new RootCommand();
  root.optionLookupMode = 'local';
  const help = program.createHelp();
  for (const command of help.visibleCommands(program)) {
    const entry = root.command(command.name(), command.description());
    // The help only mentions the --no- forms, and does not list them.
    const negations = command.options.filter(({ hidden, negate }) => hidden && negate);
    for (const option of [...help.visibleOptions(command), ...negations]) {
      const alias = option.short?.slice(1);
      if (option.required) entry.option(option.name(), option.description, offer(valuesOf(option)), alias);
      else entry.option(option.name(), option.description, alias);
    }
    for (const argument of command.registeredArguments) {
      entry.argument(argument.name(), (suggest) => {
        for (const value of argument.argChoices ?? []) suggest(value, '');
      });
    }
  }
  return root;
}

const valuesOf = ({ long, argChoices = [] }: Option): readonly string[] =>
  long === '--allow' ? PERMISSIONS : argChoices;

function offer(values: readonly string[]): OptionHandler {
  return (suggest) => {
    for (const value of values) suggest(value, '');
  };
}
