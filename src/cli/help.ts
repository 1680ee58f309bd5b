import type { Command, Option } from 'commander';

const DEFAULT_WIDTH = 80;

/** The flags of `run` in their groups. It is the default command, so they belong in the program's own help too. */
export function helpOfRun(run: Command): string {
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
