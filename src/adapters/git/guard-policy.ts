const words = (list: string): Set<string> => new Set(list.split(' '));

const READS = words(
  'status diff log show blame annotate grep shortlog describe whatchanged cherry range-diff show-branch rev-parse rev-list ' +
    'name-rev merge-base ls-files ls-tree ls-remote cat-file diff-files diff-index diff-tree for-each-ref show-ref check-ignore ' +
    'check-attr check-mailmap check-ref-format count-objects fsck verify-commit verify-tag archive format-patch var help version ' +
    'stripspace patch-id interpret-trailers merge-file clone init',
);

const VALUE_OPTIONS = words('-c -C --git-dir --work-tree --namespace --config-env --attr-source');
const operands = (args: string[]): string[] => args.filter((arg) => !arg.startsWith('-'));
const has = (args: string[], pattern: RegExp): boolean => args.some((arg) => pattern.test(arg));
const listing = (changing: RegExp) => (args: string[]) =>
  !has(args, changing) &&
  (operands(args).length === 0 || has(args, /^(-l|--list|--(no-)?(contains|merged)|--points-at)(=|$)/));
const starting = (pattern: RegExp) => (args: string[]) => pattern.test(operands(args)[0] ?? '');

/** Commands that read or write, according to their arguments. Each answers: does this one only read? */
const SOMETIMES_READS: Record<string, (args: string[]) => boolean> = {
  branch: listing(/^(-[a-z]*[dDmMcCfu]|--(delete|move|copy|force|set-upstream.*|unset-upstream|edit-description))$/),
  tag: listing(/^(-[dasfm]|--(delete|annotate|force))$/),
  stash: starting(/^(list|show)$/),
  remote: starting(/^(show|get-url|)$/),
  worktree: starting(/^list$/),
  submodule: starting(/^(status|summary|)$/),
  notes: starting(/^(list|show|)$/),
  lfs: starting(/^(ls-files|status|env|version)$/),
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
export const onlyReads = ({ name, args }: GitCommand): boolean =>
  READS.has(name) ||
  args[0] === '--help' ||
  args[0] === '-h' ||
  (Object.hasOwn(SOMETIMES_READS, name) && Boolean(SOMETIMES_READS[name]?.(args)));

/** The same question for `gh` and `glab`. */
export function forgeOnlyReads(argv: string[]): boolean {
  const [noun = 'help', verb = ''] = operands(argv.filter((_, index) => !/^(-R|--repo)$/.test(argv[index - 1] ?? '')));
  if (noun === 'api') {
    const method = /(?:^| )(?:-X ?|--method[ =])(\w+)/.exec(argv.join(' '))?.[1];
    return method ? method.toUpperCase() === 'GET' : !has(argv, /^(-[fF]|--(raw-)?field|--input)/);
  }
  return (
    /^(help|version|search|status|completion)$/.test(noun) ||
    /^(list|ls|view|status|diff|checks|watch|download|get|clone)$/.test(verb) ||
    argv.includes('--help')
  );
}
