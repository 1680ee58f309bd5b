import { execSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isWindows, platform } from '../../src/adapters/process/platform.ts';
import { showCommand } from '../../src/engine/text/format.ts';
import { linesOf, until } from '../rig/files.ts';
import { failsOn, startsServer } from '../rig/portable.ts';
import { adds, blocks, go, Project, working } from '../rig/project.ts';

const SERVES = { steps: [...adds('one').steps, startsServer('../server')] };

/** Preloaded into the runner. Every way to start a program without waiting for it goes through this method. */
const COUNTS_POWERSHELL = `const { prototype } = require('child_process').ChildProcess;
const { spawn } = prototype;
prototype.spawn = function (options) {
  if (/powershell/i.test(options.file)) require('fs').appendFileSync(__dirname + '/started', options.file + '\\n');
  return spawn.call(this, options);
};`;

/** Returns a test for whether it still runs. Its start time tells it from a later holder of its pid. */
async function serverOf(project) {
  await until(() => project.exists('../server'));
  const [server] = await platform.processes(Number(project.read('../server')));
  expect(server).toBeDefined();
  return async () => (await platform.processes(server.pid)).some(({ started }) => started === server.started);
}

test('an interactive session that passes its time is ended, with the detached server that it started', async () => {
  const project = new Project({ rules: [SERVES], settings: { timeout: { taskTimeoutMinutes: 0.3 } } });
  const { done } = project.start(['--interactive']);
  const isServing = await serverOf(project);
  const { code, all } = await done;
  expect(code, all).toBe(2);
  expect(project.failures()).toEqual(['Timeout']);
  expect(await isServing()).toBe(false);
});

test('after a kill the watchdog ends what is left, and the same command resumes the run', async () => {
  const project = new Project({
    git: true,
    tasks: '- [ ] Add zero\n- [ ] Add one\n',
    rules: [adds('zero'), { when: 'Add one', times: 1, ...SERVES }, adds('one')],
  });
  const { child, done } = project.start(['--one-shot', '--commit']);
  const isServing = await serverOf(project);
  const pid = Number(project.read('../server'));
  await until(() => project.locks().some(({ known }) => known.some((each) => each.pid === pid)));
  child.kill('SIGKILL');
  await project.watchdogDone();
  await done;
  expect(await isServing()).toBe(false);
  expect(project.marks()).toBe('x/');

  await project.exits(0, '--one-shot', '--commit');
  expect(project.marks()).toBe('xx');
  expect(project.runs()).toHaveLength(1);
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('3');
});

test('a second runner names the first and leaves its run alone', async () => {
  const project = new Project({ rules: [blocks('one')] });
  const { child, done } = project.start(['--one-shot']);
  await working(project);
  const { stderr } = await project.exits(1, '--one-shot').finally(() => go(project));
  expect(stderr).toContain(`pid ${child.pid}`);
  expect((await done).code).toBe(0);
});

test("a command that is shown gives the system's shell the same words back", () => {
  const words = ['a b', 'C:\\my work\\', "it's", 'a&b', 'a,b', 'say "hi"', '', 'проект'];
  const project = new Project({ files: { 'echo.cjs': 'console.log(JSON.stringify(process.argv.slice(2)))' } });
  const printed = execSync(showCommand(['node', 'echo.cjs', ...words]), { cwd: project.root, env: project.env });
  expect(JSON.parse(printed)).toEqual(words);
});

describe.runIf(isWindows)('PowerShell', () => {
  test('lists this process with its parent, and takes and drops the request to stay awake', async () => {
    const [self] = await platform.processes(process.pid);
    expect(self).toMatchObject({ pid: process.pid, parent: process.ppid });
    expect((await platform.processes()).map(({ pid }) => pid)).toContain(process.ppid);
    await platform.keepAwake.set(true);
    await platform.keepAwake.set(false);
  });

  test('is started once for a whole run', async () => {
    const project = new Project({ git: true, rules: [adds('one')], settings: failsOn('broken') });
    project.write({ '../count.cjs': COUNTS_POWERSHELL });
    const { code, all } = await project.start(['--one-shot', '--commit'], { nodeArgs: ['-r', '../count.cjs'] }).done;
    expect(code, all).toBe(0);
    expect(linesOf(project.path('../started'))).toEqual(['powershell.exe']);
    expect(project.notices()).not.toContain('may sleep');
  });

  test('that gives no answer stops a second runner and fails doctor, and the live run goes on', async () => {
    const project = new Project({ rules: [blocks('one')] });
    const { done } = project.start(['--one-shot']);
    await working(project);
    // Node knows none of PowerShell's flags, so under that name it ends without an answer.
    copyFileSync(process.execPath, join(project.home, 'bin', 'powershell.exe'));
    const second = await project.run('--one-shot');
    const doctor = await project.run('doctor');
    go(project);
    expect(second.code).toBe(1);
    expect(second.stderr).toContain('The running processes could not be listed');
    expect(doctor.stdout).toContain('No run can start until PowerShell works');
    expect((await done).code).toBe(0);
    expect(project.sessions()).toHaveLength(1);
  });
});
