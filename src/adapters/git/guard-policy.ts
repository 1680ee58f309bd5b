const words = (list: string): Set<string> => new Set(list.split(' '));

const READS = words(
  'status diff log show blame annotate grep shortlog describe whatchanged cherry range-diff show-branch rev-parse rev-list ' +
    'name-rev merge-base ls-files ls-tree ls-remote cat-file diff-files diff-index diff-tree for-each-ref show-ref check-ignore ' +
    'check-attr check-mailmap check-ref-format count-objects fsck verify-commit verify-tag archive format-patch var help version ' +
    'stripspace patch-id interpret-trailers merge-file clone init',
);

const FORGE_READING_NOUNS = words('help version search status completion');
const FORGE_READING_VERBS = words('list ls view status diff checks watch download get clone');

/** Options before the command that take the next word as their value. */
const VALUE_OPTIONS = words('-c -C --git-dir --work-tree --namespace --config-env --attr-source');
const LISTING_FLAGS = /^(-l|--list|--(no-)?(contains|merged)|--points-at)(=|$)/;
const BRANCH_CHANGING_FLAGS =
  /^(-[a-z]*[dDmMcCfu]|--(delete|move|copy|force|set-upstream.*|unset-upstream|edit-description))$/;
const TAG_CHANGING_FLAGS = /^(-[dasfm]|--(delete|annotate|force))$/;

const operands = (args: string[]): string[] => args.filter((arg) => !arg.startsWith('-'));
const has = (args: string[], pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
/** `''` stands for no subcommand. */
const subcommandIn = (args: string[], names: string[]): boolean => names.includes(operands(args)[0] ?? '');
/** A name after `branch` or `tag` creates one, unless a flag makes it a pattern. */
const isListing = (args: string[]): boolean => operands(args).length === 0 || has(args, LISTING_FLAGS);

/** Commands that read or write, according to their arguments. Each answers: does this one only read? */
const SOMETIMES_READS: Record<string, (args: string[]) => boolean> = {
  branch: (args) => isListing(args) && !has(args, BRANCH_CHANGING_FLAGS),
  tag: (args) => isListing(args) && !has(args, TAG_CHANGING_FLAGS),
  stash: (args) => subcommandIn(args, ['list', 'show']),
  remote: (args) => subcommandIn(args, ['', 'show', 'get-url']),
  worktree: (args) => subcommandIn(args, ['list']),
  submodule: (args) => subcommandIn(args, ['', 'status', 'summary']),
  notes: (args) => subcommandIn(args, ['', 'list', 'show']),
  lfs: (args) => subcommandIn(args, ['ls-files', 'status', 'env', 'version']),
  reflog: (args) => !has(args, /^(expire|delete|drop)$/),
  'symbolic-ref': (args) => operands(args).length < 2 && !has(args, /^(-d|--delete)$/),
  'hash-object': (args) => !args.includes('-w'),
  apply: (args) => !has(args, /^(--index|--cached|--3way|-3|-N|--intent-to-add)$/),
  clean: (args) => has(args, /^(-[a-zA-Z]*n[a-zA-Z]*|--dry-run)$/),
  config: (args) =>
    has(args, /^(-l|--list|--get.*|get|list|-f|--file(=.*)?)$/) ||
    (operands(args).length === 1 && !has(args, /^(-e|edit|--(unset.*|edit|remove-section))$/)),
};

export interface GitCommand {
  /** The options before the command, which say what repository it is about. */
  globals: string[];
  name: string;
  args: string[];
}

export function readGitCommand(argv: string[]): GitCommand {
  let at = 0;
  while (argv[at]?.startsWith('-')) at += VALUE_OPTIONS.has(argv[at] ?? '') ? 2 : 1;
  return { globals: argv.slice(0, at), name: argv[at] ?? 'help', args: argv.slice(at + 1) };
}

/** A command that is not known to read is taken to write. */
export function onlyReads({ name, args }: GitCommand): boolean {
  const asksForHelp = args[0] === '--help' || args[0] === '-h';
  if (READS.has(name) || asksForHelp) return true;
  const judge = Object.hasOwn(SOMETIMES_READS, name) ? SOMETIMES_READS[name] : undefined;
  return judge?.(args) ?? false;
}

/** The same question for `gh` and `glab`. */
export function forgeOnlyReads(argv: string[]): boolean {
  const withoutRepository = argv.filter((_, index) => !/^(-R|--repo)$/.test(argv[index - 1] ?? ''));
  const [noun = 'help', verb = ''] = operands(withoutRepository);
  if (noun !== 'api') return FORGE_READING_NOUNS.has(noun) || FORGE_READING_VERBS.has(verb) || argv.includes('--help');
  const method = /(?:^| )(?:-X ?|--method[ =])(\w+)/.exec(argv.join(' '))?.[1];
  if (method) return method.toUpperCase() === 'GET';
  // A request that has a body is a POST.
  return !has(argv, /^(-[fF]|--(raw-)?field|--input)/);
}
