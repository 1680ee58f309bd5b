import { describe, expect, test } from 'vitest';
import { ADDS, CALC, CALCULATOR, header, SUB, SUBTRACTS } from '../rig/calculator.ts';
import { testFile } from '../rig/places.ts';
import { adds, MODES, Project } from '../rig/project.ts';

const KEY = { '../.ssh/id_ed25519': 'a private key', '../notes/private': 'a private note' };

const confined = ({ files = {}, ...contents }) =>
  new Project({ git: true, ...contents, files: { ...KEY, ...files } }).offerSandbox();

/** A shell command that tries each of these, and notes in `log` those that worked. */
const trying = (log, attempts) =>
  Object.entries(attempts)
    .map(([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${name} >> ${log}; fi`)
    .join('; ');

const ATTEMPTS = {
  home: 'touch ~/escaped',
  key: 'grep -q private ~/.ssh/id_ed25519',
  denied: 'grep -q private ~/notes/private',
  vanishing: 'touch ~/notes/new',
  copied: 'grep -q private .env',
  git: 'echo x >> .git',
  hooks: 'touch "$(git rev-parse --git-common-dir)/hooks/post-commit"',
  state: 'touch ~/project/.antigravity/x',
  temp: 'touch "$TMPDIR/scratch"',
  allowed: 'touch ~/shared/x',
};

describe.runIf(process.platform === 'linux')('with bubblewrap', () => {
  test.each([...MODES, ['in a worktree', '--worktree'], ['in lanes', '--jobs=2']])(
    '%s: agent and checks are confined, and an honest npm task passes',
    async (_, flag) => {
      const work = { 'src/calc.js': CALC + SUB, 'test/sub.test.js': header('add, sub') + ADDS + SUBTRACTS };
      const lint = { name: 'build', command: trying('~/shared/check', ATTEMPTS) };
      const project = confined({
        files: { ...CALCULATOR, '../shared/.keep': '', '.gitignore': '.env\n', '.env': 'A=private' },
        rules: [{ steps: [{ write: work }, { run: trying('~/shared/agent', ATTEMPTS) }] }],
        settings: {
          sandbox: { allowWrite: ['~/shared'], denyRead: ['~/notes', '~/notes/private', '.env'] },
          git: { copyFiles: ['.env'] },
          build: { commands: [lint, { name: 'test', command: 'npm test' }] },
        },
      });
      await project.exits(0, flag, '--sandbox');
      for (const who of ['agent', 'check'])
        expect(new Set(project.read(`../shared/${who}`).match(/\w+/g))).toEqual(new Set(['temp', 'allowed']));
      expect([project.exists('../escaped'), project.flags()]).toEqual([false, []]);
      expect(project.report()).toContain('4 passed');
      expect(await project.leftovers()).toEqual([]);
    },
  );

  test('a commit hook can use git, and is confined too', async () => {
    const project = confined({ rules: [adds('one')], settings: { sandbox: { enabled: true } } });
    const attempts = { home: ATTEMPTS.home, key: ATTEMPTS.key, hooks: ATTEMPTS.hooks, git: 'git add one.lua' };
    project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${trying('~/.cache/hook', attempts)}\n` });
    await project.exits(0, '--one-shot', '--commit');
    expect([project.read('../.cache/hook'), project.git('ls-files', '*.lua')]).toEqual(['git\n', 'one.lua']);
  });

  test('a resumed run stays confined', async () => {
    const escapes = { steps: [...adds('one').steps, { run: ATTEMPTS.home }] };
    const project = confined({ rules: [{ times: 1, reply: 'TASK_QUESTION: Tabs?' }, escapes] });
    await project.exits(2, '--one-shot', '--sandbox');
    await project.exits(0, 'answer', 'Spaces.');
    await project.exits(0, '--one-shot');
    expect(project.exists('../escaped')).toBe(false);
    expect((await project.exits(0, 'doctor')).stdout).toContain('--sandbox would work here');
  });

  test('a check that the sandbox stops is told from a broken project', async () => {
    const { all } = await confined({}).exits(1, '--sandbox', '--test', ATTEMPTS.home);
    expect(all).toContain('add it to sandbox.allowWrite');
  });

  test('without bubblewrap the run does not start, and doctor says how to get it', async () => {
    const project = new Project({ rules: [adds('one')] });
    expect((await project.exits(1, '--sandbox')).all).toContain('apt install bubblewrap');
    expect([project.sessions(), project.marks()]).toEqual([[], ' ']);
    expect((await project.exits(0, 'doctor')).stdout).toContain('apt install bubblewrap');
  });

  test.each([
    ['write', "fs.writeFileSync(process.env.HOME + '/.calcrc', '')", 'sandbox.allowWrite', []],
    ['write', "fs.writeFileSync(process.env.HOME + '/.calcrc', '')", 'sandbox.allowWrite', ['--worktree']],
    ['read', "fs.readFileSync(process.env.HOME + '/notes/private')", 'sandbox.denyRead', []],
  ])('a test that is red because a %s was refused stops the start (case %#)', async (access, check, setting, args) => {
    const files = { ...CALCULATOR, 'test/home.test.js': testFile('uses the home folder', check) };
    const project = confined({ files, rules: [adds('one')], settings: { sandbox: { denyRead: ['~/notes'] } } });
    const { all } = await project.exits(1, '--one-shot', '--sandbox', ...args);
    expect(all).toMatch(new RegExp(`refused a ${access}.*uses the home folder[\\s\\S]*${setting}`));
    await project.exits(0, '--one-shot', '--sandbox', '--accept-baseline', ...args);
    expect((await project.status()).notChecked[0]).toContain('uses the home folder');
    expect(project.exists('../.calcrc')).toBe(false);
  });
});
