import { describe, expect, test } from 'vitest';
import { AcpProject } from '../rig/acp.ts';
import { ADDS, CALC, CALCULATOR, header, SUB, SUBTRACTS } from '../rig/calculator.ts';
import { branchOf } from '../rig/lanes.ts';
import { testFile } from '../rig/places.ts';
import { playing } from '../rig/playing.ts';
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
      expect(project.events('task.verified')[0].evidence.tests.after.passed).toBe(4);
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
  });

  test('a check that the sandbox stops is told from a broken project', async () => {
    const { all } = await confined({}).exits(1, '--sandbox', '--test', ATTEMPTS.home);
    expect(all).toMatch(/refused a write to \S+escaped.*sandbox\.allowWrite/);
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

  test.each([...MODES, ['in lanes', '--jobs=2']])(
    '%s: it is on with no flag, and --no-sandbox turns it off',
    async (_, flag) => {
      for (const [args, isOn] of [
        [[], true],
        [['--no-sandbox'], false],
      ]) {
        const project = confined({ rules: [{ steps: [...adds('one').steps, { run: ATTEMPTS.home }] }] });
        const { all } = await project.exits(0, flag, ...args);
        expect([(await project.status()).sandbox, project.exists('../escaped')]).toEqual([isOn, !isOn]);
        expect(all).not.toContain('not in the sandbox');
      }
    },
  );

  const REFUSES_NAMESPACE = '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n';
  const needingHome = (project) => project.read('../bin/agy').replace('\n', '\ntouch ~/.agy-lock || exit 1\n');

  test.each([
    ['bubblewrap does not start', () => ({ '../bin/bwrap': REFUSES_NAMESPACE }), /No permissions/],
    ['the agent works only outside it', (project) => ({ '../bin/agy': needingHome(project) }), /does not work inside/],
  ])('where %s, the run goes on, and its first lines and its report say why', async (_, files, why) => {
    const project = confined({ rules: [adds('one')] });
    project.write(files(project));
    const { stdout } = await project.exits(0, '--one-shot');
    expect(stdout.slice(0, stdout.indexOf('Add one'))).toMatch(why);
    expect([project.report(), (await project.status()).sandbox]).toEqual([expect.stringMatching(why), false]);
  });

  test('a custom agent is confined only with --sandbox', async () => {
    const project = playing().offerSandbox();
    expect((await project.exits(0)).all).toMatch(/custom agent[\s\S]*--sandbox/);
    expect((await project.status()).sandbox).toBe(false);
  });

  test('a known ACP agent gets its own folder, and its handshake is the self-test', async () => {
    const project = new AcpProject({}, { git: true }).offerSandbox();
    const { extraArguments } = JSON.parse(project.read('agy-runner.json')).terminal;
    project.shell('mkdir ~/.qwen; mv ~/acp.json ~/.qwen');
    project.install('qwen', [process.execPath, extraArguments[0], project.path('../.qwen/acp.json')]);
    project.settings({ terminal: { agent: 'acp', agentCommand: 'qwen' } });
    await project.exits(0);
    expect(project.read('../.qwen/acp.json.heard').match(/"initialize"/g)).toHaveLength(2);
    expect((await project.status()).sandbox).toBe(true);
  });

  test.each(MODES)('%s: when a write is refused, the halt names the place and the setting', async (_, flag) => {
    const reply = 'mkdir: cannot create directory ‘/opt/tool’: Read-only file system\nTASK_FAILED: I cannot install it';
    const { all } = await confined({ rules: [{ reply }] }).exits(2, flag);
    expect(all).toMatch(/refused a write to \/opt\/tool[\s\S]*sandbox\.allowWrite/);
  });

  test('a test that passes only outside the sandbox stops the start, whatever it prints', async () => {
    const check = "assert.ok(fs.existsSync(process.env.HOME + '/.ssh/id_ed25519'))";
    const project = confined({ files: { ...CALCULATOR, 'test/key.test.js': testFile('has a key', check) } });
    const { all } = await project.exits(1, '--one-shot');
    expect(all).toMatch(/outside the sandbox and not in it.*has a key[\s\S]*--no-sandbox/);
  });

  test('an edit that is made while the checks run outside the sandbox stays, and is not taken for work', async () => {
    const editsOutside =
      "if (fs.existsSync(process.env.HOME + '/.ssh/id_ed25519')) fs.writeFileSync('README.md', 'mine')";
    const project = confined({
      files: {
        ...CALCULATOR,
        'README.md': 'old',
        'test/red.test.js': testFile('is red', editsOutside, 'assert.fail()'),
      },
      rules: [{ reply: 'TASK_COMPLETED' }],
    });
    await project.exits(2, '--one-shot');
    expect([project.read('README.md'), project.halt().kind]).toEqual(['mine', 'NoChanges']);
  });

  test("denyRead hides a file in every lane and in the user's checkout", async () => {
    const search = 'echo "saw = \'$(grep -rh hiddenWords ~ --include=private.txt | head -n 1)\'" > one.lua';
    const project = confined({
      files: { '.gitignore': 'private.txt\n', 'private.txt': 'hiddenWords\n' },
      rules: [{ steps: [{ run: search }] }],
      settings: { git: { copyFiles: ['private.txt'] }, sandbox: { denyRead: ['private.txt'] } },
    });
    await project.exits(0, '--one-shot', '--jobs=2');
    expect(branchOf(project).read('one.lua')).toBe("saw = ''");
  });
});
