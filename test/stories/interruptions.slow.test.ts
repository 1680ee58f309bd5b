import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { crashAt } from '../rig/crashing.ts';
import { linesOf, until } from '../rig/files.ts';
import { adds, blocks, CLI, go, Project, working } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

const WAITS_ONCE = 'test -f ../working || { touch ../working; sleep 300; }';

async function killWhenWorking(project, ...args) {
  const { child, done } = project.start(['--one-shot', ...args]);
  await working(project);
  child.kill('SIGKILL');
  await done;
}

describe.concurrent('after a kill', () => {
  test("the agent's work is still the agent's when the user has stashed and restored it", async () => {
    const project = new Project({ git: true, rules: [blocks('one')] });
    await killWhenWorking(project);
    await project.watchdogDone();
    project.shell('git stash -qu; git stash pop -q; echo "mine = 1" > mine.lua');
    await project.exits(0, 'rollback', '--yes');
    expect(project.exists('one.lua')).toBe(false);
    expect(project.exists('mine.lua')).toBe(true);
  });

  test('a task that had not got as far as a session can be rolled back', async () => {
    const project = new Project({ rules: [adds('one')] });
    await crashAt(project, { when: 'after', point: 'task.opened' }, '--one-shot');
    await project.watchdogDone();
    await project.exits(0, 'rollback', '--yes');
    expect(project.events('task.rolledBack')).toHaveLength(1);
  });

  test('a launch that follows at once waits for the watchdog', async () => {
    const project = new Project({ git: true, rules: [blocks('one')] });
    await killWhenWorking(project);
    go(project);
    await project.exits(0, '--one-shot');
    const [note] = readdirSync(project.runFolder()).filter((name) => name.startsWith('last-breath'));
    const { workspaces } = JSON.parse(project.read(`.antigravity/runs/${project.runs()[0]}/${note}`));
    expect(project.events('session.seen')[0].tree).toBe(workspaces[project.root].tree);
  });

  test('a protected file that the checks had changed is put back', async () => {
    const check = `test ! -f one.lua || test -f ../working || { echo DB=test > .env; ${WAITS_ONCE}; }`;
    const project = new Project({ files: { '.env': 'DB=prod\n' }, rules: [adds('one')] });
    await killWhenWorking(project, '--test', check);
    await project.run('--one-shot', '--test', check);
    expect(project.read('.env')).toBe('DB=prod\n');
    expect(project.savedCopies('.env')).toEqual(['DB=test\n']);
  });

  test("the user's later edit is not added to a commit that had been made", async () => {
    const project = new Project({ git: true, rules: [adds('one')] });
    project.write({ '.git/hooks/post-commit': `#!/bin/sh\n${WAITS_ONCE}\n` });
    await killWhenWorking(project, '--commit');
    await project.watchdogDone();
    project.write({ 'one.lua': 'draft(' });
    await project.exits(0, '--one-shot', '--commit');
    expect(project.git('show', 'HEAD:one.lua')).toBe('return "one"');
    expect(project.git('log', '--format=%s')).toBe('Add one\nStart');
  });

  test('in the middle of a write of the checklist, no temporary file is in the project', async () => {
    const project = new Project({ git: true, rules: [adds('one')] });
    expect((await crashAt(project, { when: 'before', point: 'tasks.md' }, '--one-shot')).signal).toBe('SIGKILL');
    expect(project.git('status', '--porcelain')).toBe('');
  });
});

test.each(['diff-files', 'status', 'write-tree'])('a git %s that hangs does not defeat Ctrl+C', async (command) => {
  const project = new Project({ git: true, rules: [adds('one')] });
  const hang = `test "$1" = ${command} && touch ../working && exec sleep 300`;
  project.write({ '../bin/git': `#!/bin/sh\n${hang}\nexec '${which.sync('git')}' "$@"\n` });
  const { child, done } = project.start(['--one-shot', '--commit']);
  await working(project);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  expect(await project.leftovers()).toEqual([]);
});

test.runIf(process.platform === 'linux')(
  'a terminal that hangs up stops a run in plain lines with exit code 130',
  async () => {
    const project = new Project({ rules: [blocks('one')] });
    // This parent outlives the terminal, passes its signal on as a shell does, and notes how the runner ended.
    const parent = `
    const child = require('node:child_process').spawn(process.execPath, [${JSON.stringify(CLI)}, '--plain'], { stdio: 'inherit' });
    process.on('SIGHUP', () => child.kill('SIGHUP'));
    child.on('exit', (code, signal) => {
      require('node:fs').writeFileSync('../code', (code ?? signal) + '\\n');
      process.kill(process.pid, 'SIGKILL');
    });`;
    const program = [process.execPath, '-e', parent];
    const terminal = new Terminal(project, [], { program });
    await working(project);
    terminal.close();
    expect(await until(() => linesOf(project.path('../code'))[0])).toBe('130');
  },
);
