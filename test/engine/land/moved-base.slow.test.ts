import { describe, expect, test } from 'vitest';
import { CALC, CALCULATOR, DIRECT, header, SUB, SUBTRACTS, testOf } from '../../rig/calculator.ts';
import { testCommand } from '../../rig/lanes.ts';
import { afterBaseMoved, commitsWithMarkers, NAMES_CHECK } from '../../rig/moved-base.ts';
import { WorktreeProject } from '../../rig/worktree-project.ts';

const ONE = 'echo "use sum" > one.lua';
const TWO = 'echo "define two" > two.lua';
const MINE = 'echo "define mine" > mine.lua';
const CLASH = 'echo "define one" > one.lua';
const RESOLVE = 'printf "define one\\nuse sum\\n" > one.lua';
const subjects = (project) => project.git('log', '--format=%s').split('\n');
const write = (path, text) => `cat > ${path} <<'END'\n${text}END\n`;

describe('merge', () => {
  test('--rebase lands a straight line, and has checked each commit of it', async () => {
    const project = await afterBaseMoved([ONE, TWO], MINE);
    expect(await project.merge({ rebase: true })).toMatchObject({ how: 'straightLine' });
    expect(subjects(project)).toEqual(['2. Add part 2', '1. Add part 1', 'Mine', 'Start']);
    expect(project.read('../checked')).toMatch(/define mine use sum\n(.*\n)*.*define mine use sum define two\n$/);
    expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['xx', '']);
    expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
  });

  test('--rebase refuses a commit that fails alone, though the whole work passes', async () => {
    const project = await afterBaseMoved([ONE, 'echo "define one" > one.lua'], 'echo "define total" > base.lua');
    await expect(project.merge({ rebase: true })).rejects.toThrow('the commit "1. Add part 1" fails on top of main');
    expect(await project.merge()).toMatchObject({ how: 'mergeCommit' });
  });

  test('--rebase after an update has no merge commit, and what the update resolved', async () => {
    const project = await afterBaseMoved([TWO, ONE], CLASH, { resolves: [RESOLVE] });
    await project.update();
    await project.merge({ rebase: true });
    expect(subjects(project)).toEqual(['2. Add part 2', '1. Add part 1', 'Mine', 'Start']);
    expect([project.read('one.lua'), project.marks()]).toEqual(['define one\nuse sum\n', 'xx']);
    expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
  });

  test('--rebase keeps the tasks apart when an update has resolved a conflict of the first', async () => {
    const project = await afterBaseMoved([ONE, TWO], CLASH, { resolves: [RESOLVE] });
    await project.update();
    await project.merge({ rebase: true });
    expect(subjects(project)).toEqual(['2. Add part 2', '1. Add part 1', 'Mine', 'Start']);
    expect(project.git('show', 'HEAD~1:one.lua', 'HEAD~1:tasks.md')).toBe(
      'define one\nuse sum\n- [x] 1. Add part 1\n- [ ] 2. Add part 2',
    );
    expect(project.git('diff', '--name-only', 'HEAD~1')).toBe('tasks.md\ntwo.lua');
    expect(await project.clean()).toMatchObject([{ kind: 'removed' }]);
  });

  test('a base that moves while the checks run is checked again', async () => {
    const moveAgain = `test -f mine.lua && test -f one.lua && mkdir ~/moved && (cd ~/project; echo "define total" > base.lua; git commit -qam Again)`;
    const project = await afterBaseMoved([ONE], MINE, { settings: testCommand(`${moveAgain}\n${NAMES_CHECK}`) });
    await expect(project.merge()).rejects.toThrow('fails on top of main');
    expect(subjects(project)).toEqual(['Again', 'Mine', 'Start']);
  });

  test('what the user has taken out of the history does not come back', async () => {
    const project = await afterBaseMoved([ONE], 'git reset -q --hard HEAD~1; echo "define mine" > mine.lua', {
      prepare: ({ shell }) => shell('echo regretted > old.txt; git add -A; git commit -qm Regretted'),
    });
    expect(await project.merge()).toMatchObject({ how: 'straightLine' });
    expect([subjects(project), project.exists('old.txt')]).toEqual([['1. Add part 1', 'Mine', 'Start'], false]);
  });

  test("the user's uncommitted edits are neither checked nor lost, and tasks that they have added stay", async () => {
    const project = await afterBaseMoved([ONE], `echo '- [ ] 2. Added later' >> tasks.md`);
    project.write({ 'base.lua': 'half typed\n' });
    await project.merge();
    expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['x ', ' M base.lua']);
    expect(project.read('../checked')).not.toContain('half typed');
  });

  test('a merge that the user has made in the worktree is checked too', async () => {
    const project = await afterBaseMoved([ONE], 'echo "define total" > base.lua');
    project.inWorktree('git merge -q --no-edit main');
    await expect(project.merge()).rejects.toThrow('as you have merged it');
  });

  test('work on both sides of a submodule is merged there', async () => {
    const project = await afterBaseMoved(
      ['echo "v = 2" > lib/v.lua'],
      'cd lib; echo "w = 1" > w.lua; git add -A; git commit -qm Inner; cd ..',
      { prepare: (each) => each.addSubmodule('lib') },
    );
    expect(await project.merge()).toMatchObject({ how: 'mergeCommit', innerRepositories: ['lib'] });
    expect(project.shell('cat lib/v.lua lib/w.lua; git status --porcelain')).toBe('v = 2\nw = 1');
  });
});

describe('update', () => {
  test('a clean merge that passes takes no session, and a second update does nothing', async () => {
    const project = await afterBaseMoved([ONE], MINE);
    const { branch } = project.worktree();
    const sides = project.git('rev-parse', branch, 'main').replace('\n', ' ');
    for (let times = 0; times < 2; times++) {
      expect(await project.update()).toMatchObject({ code: 0 });
      expect([project.git('log', '-1', '--format=%P', branch), project.sessions().length]).toEqual([sides, 1]);
    }
  });

  test('a marker that is left fails the attempt, and a halted update is rolled back or goes on', async () => {
    const project = await afterBaseMoved([ONE], CLASH, { resolves: ['echo x > other.txt', RESOLVE] });
    const { branch } = project.worktree();
    const tip = project.git('rev-parse', branch);
    expect(await project.update()).toMatchObject({
      code: 2,
      all: expect.stringMatching(
        /git .*no attempt spent.*\n1 .*left in one\.lua \(<{7,} on line 1\)[\s\S]*Then run:\n {2}agy-runner\n/,
      ),
    });
    expect(project.git('rev-parse', branch)).toBe(tip);
    await expect(project.merge()).rejects.toThrow(
      /An update has halted\. .*left in one\.lua.*\n.*rollback.*Then run: agy-runner$/,
    );

    await project.rollback();
    expect(project.inWorktree('git status --porcelain; cat one.lua')).toBe('use sum');
    expect(await project.update()).toMatchObject({ code: 0 });
    expect([project.git('show', `${branch}:one.lua`), commitsWithMarkers(project, branch)]).toEqual([
      'define one\nuse sum',
      '',
    ]);
  });

  test('a test that passes on either side must pass, unless the other side has removed it', async () => {
    const DIV = 'export const div = (a, b) => a / b;\n';
    const divides = header('div') + testOf('divides', 'assert.equal(div(6, 2), 3)');
    const project = await afterBaseMoved(
      [write('src/calc.js', CALC + SUB) + write('test/sub.test.js', header('sub') + SUBTRACTS)],
      `${write('src/calc.js', CALC + DIV)}${write('test/div.test.js', divides)}git rm -q test/calc.test.js`,
      {
        files: CALCULATOR,
        settings: { ...DIRECT, retry: { maxRetries: 3 } },
        resolves: [
          write('src/calc.js', CALC + SUB),
          'rm test/div.test.js',
          write('src/calc.js', CALC + DIV) + write('test/div.test.js', divides),
          write('src/calc.js', CALC + SUB + DIV),
        ],
      },
    );
    expect(await project.update()).toMatchObject({ code: 0 });
    expect(project.sessions().filter(({ role }) => role === 'resolve')).toHaveLength(4);
    await project.merge();
    expect(project.git('ls-files', 'test')).toBe('test/div.test.js\ntest/sub.test.js');
  });

  test.each([
    ['echo "use sum" > one.lua', ['those of main in one.lua']],
    [CLASH, ["the run's in one.lua"]],
    [RESOLVE, []],
    ['echo "use sum -- define one" > one.lua', []],
  ])('after "%s", the reviewer sees both sides, and what is dropped is flagged: %j', async (resolve, dropped) => {
    const project = await afterBaseMoved([ONE], CLASH, {
      resolves: [resolve],
      settings: { ...testCommand('true'), phases: { review: true } },
    });
    expect(await project.update()).toMatchObject({ code: 0 });
    expect(project.sessions().at(-1).prompt).toMatch(/^-<{7}[\s\S]*use sum[\s\S]*define one[\s\S]*^->{7}/m);
    const needs = project.status().needs.filter(({ kind }) => kind === 'droppedSide');
    expect(needs.map(({ message }) => message.replace(/.*: /, ''))).toEqual(dropped);
  });

  test('a test that is red on the base branch is not blamed on the run', async () => {
    const project = await afterBaseMoved(
      [ONE],
      write('test/red.test.js', header() + testOf('is red', 'assert.fail()')),
      {
        files: CALCULATOR,
        settings: DIRECT,
      },
    );
    expect(await project.update()).toMatchObject({ code: 0 });
    expect([project.state().baseline.tests.failed, project.status().needs]).toEqual([1, []]);
  });

  test('a run updates by itself before its end', async () => {
    const project = new WorktreeProject({
      files: { 'base.lua': 'define sum\n' },
      settings: testCommand(NAMES_CHECK),
      rules: [
        { role: 'resolve', steps: [{ run: 'echo "use total" > one.lua' }] },
        { steps: [{ run: `${ONE}; cd ~/project; echo "define total" > base.lua; git commit -qam Mine` }] },
      ],
    });
    await project.exits(0, '--worktree');
    expect(await project.merge()).toMatchObject({ how: 'fastForward' });
    expect(project.read('one.lua')).toBe('use total\n');
  });
});
