import { expect, test } from 'vitest';
import { ownedAmong } from '../../src/adapters/process/ownership.ts';
import { macOs, retryWhileBusy, windows } from '../../src/adapters/process/platform.ts';
import { terminateOwned } from '../../src/adapters/process/terminate.ts';

// The tables here are made up, and no real process is signalled.
const row = (pid, parent, group, started, ...environment) => ({
  pid,
  parent,
  group,
  started,
  environment: () => environment,
});
const claim = (more) => ({ tag: 'TAG=1\0', notBefore: 100, known: [], leaders: [], ...more });
const pids = (table, more) =>
  ownedAmong(table, claim(more))
    .map(({ pid }) => pid)
    .sort();

test('a process is ours by its tag, its group or its descent, and never by a number alone', () => {
  const table = [
    row(-10, -1, -10, 200, 'TAG=1'),
    row(-11, -1, -10, 210),
    row(-12, -11, -12, 220),
    row(-13, -1, -13, 230, 'TAG=12'),
    row(-14, -1, -14, 50, 'TAG=1'),
    row(-15, -1, -15, 900),
    row(-16, -1, -15, 901),
    row(-17, -1, -99, 240, 'TAG=1'),
    row(-18, -1, -99, 241),
  ];
  const reused = [{ pid: -15, started: 300 }];
  expect(pids(table, { known: reused, leaders: reused })).toEqual([-10, -11, -12, -17]);
});

test('macOS: ps gives the processes, without zombies, and the tag where it shows one', async () => {
  const table =
    '  501     1   501 Ss   Fri Dec 25 12:00:00 2026     node a.js TAG=1 HOME=/u\n  502   501   501 Z    Fri Dec  5 12:00:01 2026     (sleep)\n';
  const [only, ...rest] = await macOs(async () => table).processes();
  expect([only, rest]).toMatchObject([{ pid: 501, parent: 1, group: 501, started: Date.UTC(2026, 11, 25, 12) }, []]);
  expect(only.environment()).toContain('TAG=1');
});

test('Windows: the tree is asked and then forced to end with taskkill /T, and an older holder of a parent id is left alone', async () => {
  const calls = [];
  let table = '9000001 4 200\r\n9000002 9000001 210\r\n9000003 9000001 150\r\n';
  const system = windows(async (file, args) => {
    if (file !== 'taskkill.exe') return table;
    calls.push(args.join(' '));
    if (args.includes('/F')) table = '9000003 9000001 150\r\n';
    return '';
  });
  expect(
    await terminateOwned(claim({ leaders: [{ pid: 9000001, started: 200 }] }), {
      killTimeoutMs: 1000,
      skipsGracePeriod: () => true,
      system,
    }),
  ).toEqual([]);
  expect(calls).toEqual(['/PID 9000001 /PID 9000002 /T', '/PID 9000001 /PID 9000002 /T /F']);
});

test('Windows: a .cmd shim gets no multi-line argument, and nothing that cmd.exe would act on', () => {
  const system = windows(async () => '');
  expect([
    system.fitsInArgument('a.cmd', 'one\ntwo'),
    system.fitsInArgument('a.exe', 'one\ntwo'),
    system.fitsInArgument('a.exe', 'x'.repeat(40_000)),
  ]).toEqual([false, true, false]);
  expect(system.inPty('C:\\a b\\agy.cmd', ['"%X%"&']).args.at(-1)).toBe(
    '"C:\\a^ b\\agy.cmd ^^^"\\^^^"^^^%X^^^%\\^^^"^^^&^^^""',
  );
  expect(system.inPty('agy.exe', ['a&b'])).toEqual({ file: 'agy.exe', args: ['a&b'] });
  expect(system.shims('git', ['C:\\n.exe', '100%'])['git.cmd']).toBe('@"C:\\n.exe" "100%%" %*\r\n');
});

test('Windows: a rename over an open file is tried again, and other errors are not', () => {
  const codes = ['EPERM', 'EBUSY', 'ENOSPC', 'EPERM'];
  const rename = () => {
    throw Object.assign(new Error(codes[0]), { code: codes.shift() });
  };
  expect(() => retryWhileBusy(rename, true)).toThrow('ENOSPC');
  expect(() => retryWhileBusy(rename, false)).toThrow('EPERM');
});
