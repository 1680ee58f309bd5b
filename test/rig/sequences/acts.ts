// Shell commands for a generated agent and a generated user. Only `destroy` does away with content, and only with the
// user's ignored data, which the runner must keep. So any content that is lost, the runner lost.
// Each piece of content is a line such as `user-7.`, and is listed in `$HOME/written` once it has been written.

const FILES = ['a.lua', 'b.lua', 'new.lua', 'lib/c.lua', 'lib/d e.lua', 'lib/data/e.lua', 'local.lua'];
const MOVABLE = [...FILES, 'lib'];
const DESTINATIONS = ['moved.lua', 'new.lua', 'pkg', 'a.lua'];
const RULES = ['/lib/data/', 'local.lua', 'new.lua', 'pkg/'];
const BRANCHES = ['main', 'side'];
const DATA = ['dev.db', 'uploads/a.txt', 'uploads/new/b c.txt'];

/** Long enough for edits at the two ends to merge. */
const body = (name) => `${Array.from({ length: 8 }, (_, index) => `line_${index} = "${name}"`).join('\n')}\n`;

export const TRACKED_FILES = {
  '.gitignore': '/lib/data/\nlocal.lua\ndev.db\nuploads/\n',
  'a.lua': body('a'),
  'b.lua': body('b'),
  'lib/c.lua': body('c'),
};

export const IGNORED_FILES = {
  'local.lua': `${body('local')}user-0.\n`,
  'lib/data/e.lua': `${body('e')}user-1.\n`,
  'dev.db': 'user-2.\n',
  'uploads/a.txt': 'user-3.\n',
  '../written': 'user-0.\nuser-1.\nuser-2.\nuser-3.\n',
};

export class Acts {
  written = 4;

  constructor(random) {
    this.random = random;
  }

  pick = (items) => items[Math.floor(this.random() * items.length)];

  /** `who` begins each line that is written. */
  some(who, { count, mayUseGit }) {
    const kinds = ['edit', 'edit', 'edit', 'edit', 'rename', 'ignore', 'unignore', 'link'];
    if (mayUseGit) kinds.push('stage', 'commit', 'commit', 'switch');
    return Array.from({ length: count }, () => `{ ${this[this.pick(kinds)](who)}; } 2>/dev/null || true`).join('\n');
  }

  edit(who, file = this.pick(FILES)) {
    const line = `${who}-${this.written++}.`;
    const atEnd = `echo ${line} >> '${file}'`;
    const atStart = `old=$(cat '${file}') && printf '%s\\n%s\\n' ${line} "$old" > '${file}'`;
    return `mkdir -p "$(dirname '${file}')" && ${this.pick([atEnd, atStart])} && echo ${line} >> "$HOME/written"`;
  }

  editData = () => this.edit('user', this.pick(DATA));

  destroy = () =>
    this.pick([
      'rm -rf uploads',
      'rm -f dev.db',
      ': > dev.db',
      'echo other > dev.db',
      'echo other > other.db && mv other.db dev.db',
      'rm -rf uploads && echo other > uploads',
      'rm -rf uploads && mkdir -p uploads/a.txt',
      'git clean -qfdX -- uploads dev.db',
    ]);

  tickByHand = () => `sed -i '0,/^- \\[[^x]\\]/s//- [x]/' tasks.md`;

  rename() {
    const to = this.pick(DESTINATIONS);
    return `test ! -e '${to}' && test ! -L '${to}' && mv '${this.pick(MOVABLE)}' '${to}'`;
  }

  ignore = () => `echo '${this.pick(RULES)}' >> .gitignore`;

  unignore = () => `rules=$(grep -vxF '${this.pick(RULES)}' .gitignore); echo "$rules" > .gitignore`;

  link = () =>
    this.pick([
      `test ! -e pkg && test ! -L pkg && test ! -L lib && mv lib pkg && ln -s pkg lib`,
      `ln -sn '${this.pick(MOVABLE)}' '${this.pick(['link', 'new.lua'])}'`,
    ]);

  stage = () => this.pick(['git add -A', `git add '${this.pick(FILES)}'`]);

  commit = () => this.pick(['git add -A && git commit -qm Mine', 'git commit -qm Mine']);

  /** Left to itself, git overwrites an ignored file, and drops the commits of a detached HEAD. */
  switch = () => `git symbolic-ref -q HEAD >/dev/null && git switch -q --no-overwrite-ignore ${this.pick(BRANCHES)}`;
}
