import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diagnoseProcesses } from '../../../src/adapters/host/doctor.ts';
import { retryWhileBusy } from '../../../src/adapters/process/platform.ts';
import { answererOf } from '../../../src/adapters/process/systems/answerer.ts';
import { linux, macOs } from '../../../src/adapters/process/systems/posix.ts';
import { runTool } from '../../../src/adapters/process/systems/tool.ts';
import { windows } from '../../../src/adapters/process/systems/windows.ts';
import { ownedAmong, terminateOwned } from '../../../src/adapters/process/terminate.ts';
import { showCommand } from '../../../src/engine/text/format.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

// The tables here are made up, and no real process is signalled.
const proofWith = (more) => ({ tag: 'TAG=1\0', notBefore: 100, known: [], leaders: [], ...more });
const printed = (stdout) => ({ code: 0, stdout, stderr: '', problem: '' });
const NOT_LISTED = 'The running processes could not be listed';

test('a process is ours by its tag, its group or its descent, and never by a number alone', () => {
  const processes = {
    tagged: { pid: -10, group: -10, started: 200, entry: 'TAG=1' },
    inItsGroup: { pid: -11, group: -10, started: 210 },
    descendant: { pid: -12, parent: -11, group: -12, started: 220 },
    withAnotherTag: { pid: -13, group: -13, started: 230, entry: 'TAG=12' },
    olderThanTheRunner: { pid: -14, group: -14, started: 50, entry: 'TAG=1' },
    withAReusedPid: { pid: -15, group: -15, started: 900 },
    inAReusedGroup: { pid: -16, group: -15, started: 901 },
    taggedInAForeignGroup: { pid: -17, group: -99, started: 240, entry: 'TAG=1' },
    inThatForeignGroup: { pid: -18, group: -99, started: 241 },
  };
  const table = Object.entries(processes).map(([name, { entry = '', ...fields }]) => ({
    name,
    parent: -1,
    environment: () => [entry],
    ...fields,
  }));
  const earlierHolder = [{ pid: -15, started: 300 }];
  const owned = ownedAmong(table, proofWith({ known: earlierHolder, leaders: earlierHolder }));
  expect(owned.map(({ name }) => name).sort()).toEqual(['descendant', 'inItsGroup', 'tagged', 'taggedInAForeignGroup']);
});

describe('a listing that fails is an error, and never "no processes"', () => {
  const timedOut = { code: null, stdout: '', stderr: '', problem: 'it did not answer in time' };
  const refused = { code: 1, stdout: '', stderr: 'denied', problem: 'denied' };

  test.each([timedOut, refused])('on macOS, when ps says: $problem', async (result) => {
    const system = macOs(async () => result);
    await expect(system.processes()).rejects.toThrow(`${NOT_LISTED}: ${result.problem}`);
    await expect(system.processes(7)).rejects.toThrow(NOT_LISTED);
    await expect(terminateOwned(proofWith(), { killTimeoutMs: 1000, system })).rejects.toThrow(NOT_LISTED);
  });

  test('on Windows, when PowerShell ends without a word', async () => {
    const system = windows(runTool, answererOf([process.execPath, '-e', '']));
    await expect(system.processes()).rejects.toThrow(NOT_LISTED);
    await expect(system.processes(7)).rejects.toThrow('ended without an answer (exit code 0)');
    await expect(terminateOwned(proofWith(), { killTimeoutMs: 1000, system })).rejects.toThrow(NOT_LISTED);
  });

  test('when the tool prints nothing that can be read', async () => {
    const garbled = [macOs(async () => printed('?')), windows(runTool, async () => '?')];
    for (const system of garbled) {
      await expect(system.processes()).rejects.toThrow(NOT_LISTED);
      await expect(system.processes(7)).rejects.toThrow(NOT_LISTED);
    }
    await expect(macOs(async () => printed('')).processes(7)).rejects.toThrow(NOT_LISTED);
    await expect(windows(runTool, async () => '').processes()).rejects.toThrow(NOT_LISTED);
  });

  test('and doctor says so', async () => {
    expect(await diagnoseProcesses()).toMatchObject({ name: 'processes', status: 'ok' });
    expect(await diagnoseProcesses(macOs(async () => refused))).toMatchObject({
      status: 'failed',
      detail: `${NOT_LISTED}: denied. No run can start until ps works for this user.`,
    });
    expect(await diagnoseProcesses(windows(runTool, async () => '4 0 1'))).toMatchObject({ status: 'failed' });
  });

  test('when the tool is missing, or really fails', async () => {
    const missing = macOs(() => runTool(join(temporaryFolder(), 'ps'), []));
    const failing = macOs(() => runTool(process.execPath, ['--no-such-flag']));
    await expect(missing.processes(7)).rejects.toThrow('ENOENT');
    await expect(failing.processes(7)).rejects.toThrow('bad option');
  });

  test('on Linux, when /proc is absent, empty or unreadable', async () => {
    const unreadable = writeFiles(temporaryFolder(), { '7/stat/is-a-folder': '' });
    await expect(linux(join(temporaryFolder(), 'absent')).processes()).rejects.toThrow(NOT_LISTED);
    await expect(linux(temporaryFolder()).processes()).rejects.toThrow(NOT_LISTED);
    await expect(linux(unreadable).processes(7)).rejects.toThrow(NOT_LISTED);
  });

  test('but a pid that is not there is none', async () => {
    const noSuchPid = { code: 1, stdout: '', stderr: '', problem: 'Command failed' };
    expect(await macOs(async () => noSuchPid).processes(7)).toEqual([]);
    expect(await windows(runTool, async () => '').processes(7)).toEqual([]);
    expect(await linux(temporaryFolder()).processes(7)).toEqual([]);
  });
});

test('macOS: ps gives the processes, without zombies, and the tag where it shows one', async () => {
  const rows = [
    '  501     1   501 Ss   Fri Dec 25 12:00:00 2026     node a.js TAG=1 HOME=/u',
    '  502   501   501 Z    Fri Dec  5 12:00:01 2026     (sleep)',
  ];
  const processes = await macOs(async () => printed(rows.join('\n'))).processes();
  expect(processes).toMatchObject([{ pid: 501, parent: 1, group: 501, started: Date.UTC(2026, 11, 25, 12) }]);
  expect(processes[0].environment()).toContain('TAG=1');
});

test('Windows: the tree is asked and then forced to end with taskkill /T, and an older holder of a parent id is left alone', async () => {
  const calls = [];
  let table = '9000001 4 200,9000002 9000001 210,9000003 9000001 150';
  const taskkill = async (_, args) => {
    calls.push(args.join(' '));
    if (args.includes('/F')) table = '9000003 9000001 150';
    return printed('');
  };
  const system = windows(taskkill, async () => table);
  const proof = proofWith({ leaders: [{ pid: 9000001, started: 200 }] });
  const survivors = await terminateOwned(proof, { killTimeoutMs: 1000, skipsGracePeriod: () => true, system });
  expect(survivors).toEqual([]);
  expect(calls).toEqual(['/PID 9000001 /PID 9000002 /T', '/PID 9000001 /PID 9000002 /T /F']);
});

test('Windows: a .cmd shim gets no multi-line argument, and nothing that cmd.exe would act on', () => {
  const system = windows(runTool);
  expect(system.fitsInArgument('a.cmd', 'one\ntwo')).toBe(false);
  expect(system.fitsInArgument('a.exe', 'one\ntwo')).toBe(true);
  expect(system.fitsInArgument('a.exe', 'x'.repeat(40_000))).toBe(false);
  expect(system.inPty(['C:\\a b\\agy.cmd', '"%X%"&']).argv.at(-1)).toBe(
    '"C:\\a^ b\\agy.cmd ^^^"\\^^^"^^^%X^^^%\\^^^"^^^&^^^""',
  );
  expect(system.inPty(['agy.exe', 'a&b'])).toEqual({ argv: ['agy.exe', 'a&b'] });
});

test('Windows: a batch shim holds only ASCII, whatever the paths are', () => {
  const batchFor = (node) => windows(runTool).shims('git', [node, 'C:\\Jörg\\guard.js', 'C:\\проект'])['git.cmd'];
  expect(batchFor('C:\\Jörg\\node.exe')).toMatch(/^[ -~\r\n]+$/);
  expect(batchFor('C:\\100%\\node.exe')).toContain('=C:\\100%%\\node.exe"');
});

test.each([
  ['plain/path-1.md', 'plain/path-1.md', 'plain/path-1.md'],
  ['C:\\work', "'C:\\work'", 'C:\\work'],
  ["it's here", `'it'\\''s here'`, `"it's here"`],
  ['C:\\my work\\', "'C:\\my work\\'", '"C:\\my work\\\\"'],
  ['say "a&b"', `'say "a&b"'`, '"say ""a&b"""'],
  ['a,b', 'a,b', '"a,b"'],
  ['%PATH% x', "'%PATH% x'", '^%"PATH"^%" x"'],
  ['', "''", '""'],
])('the word <%s> is shown as the shell of each system needs it', (word, onPosix, onWindows) => {
  expect(showCommand([word], 'linux')).toBe(onPosix);
  expect(showCommand([word], 'win32')).toBe(onWindows);
});

test('Windows: a rename over an open file is tried again, and other errors are not', () => {
  const codes = ['EPERM', 'EBUSY', 'ENOSPC', 'EPERM'];
  const rename = () => {
    const code = codes.shift();
    throw Object.assign(new Error(code), { code });
  };
  expect(() => retryWhileBusy(rename, true)).toThrow('ENOSPC');
  expect(() => retryWhileBusy(rename, false)).toThrow('EPERM');
});
