import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { cleanup, render } from 'ink-testing-library';
import { act } from 'react';
import stringWidth from 'string-width';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { JournalReader } from '../../src/adapters/store/journal.ts';
import { viewRunFolder } from '../../src/adapters/store/run-files.ts';
import { runIds } from '../../src/adapters/store/runs.ts';
import { runFolder } from '../../src/engine/log/file-names.ts';
import { applyEvent, fold } from '../../src/engine/log/fold.ts';
import { Dashboard } from '../../src/ui/dashboard/components/Dashboard.tsx';
import { paneOf } from '../../src/ui/dashboard/content/content.ts';
import { reflowed } from '../../src/ui/dashboard/content/task-views.ts';
import { BINDINGS } from '../../src/ui/dashboard/keys.ts';
import { heartbeatLines } from '../../src/ui/plain/follow.ts';
import { withoutStyle } from '../../src/ui/text/style.ts';
import { REPOSITORY, until } from '../rig/files.ts';

const STATE = join(REPOSITORY, 'test/fixtures/format-1/state');
const FOLDER = runFolder(STATE, runIds(STATE)[0]);
const EVENTS = new JournalReader(FOLDER).read();

const SESSION = EVENTS.findLast(({ type }) => type === 'session.started');
const OUTPUT_FILE = `${SESSION.files}.output.log`;
const SPINNER = /[⊶⊷]/;

afterEach(() => {
  cleanup();
  vi.useRealTimers();
});

/** The tree that ships, on the stored run as it stood `later` milliseconds after the last event of this type. */
async function dashboard(type, { columns = 100, rows = 24, later = 0, more = [], isReadOnly = false, adapt } = {}) {
  const state = fold([...EVENTS.slice(0, EVENTS.findLastIndex((event) => event.type === type) + 1), ...more]);
  vi.useFakeTimers({ toFake: ['Date'], now: state.lastEventAt + later, shouldAdvanceTime: false });
  const calls = [];
  const comments = [];
  const events = new EventEmitter();
  const keys = new EventEmitter();
  const source = {
    ...viewRunFolder(FOLDER),
    state,
    alive: true,
    liveOutputs: [],
    subscribe(listener) {
      events.on('event', listener);
      return () => events.off('event', listener);
    },
    onChange(listener) {
      events.on('event', listener);
      return () => events.off('event', listener);
    },
    isConnected: true,
    whyWatchOnly: isReadOnly ? 'its runner is another version' : null,
  };
  adapt?.(source);
  const { lastFrame } = render(
    <Dashboard
      source={source}
      preview={null}
      title="shop · tasks.md"
      isStarter={true}
      recap={null}
      alert={null}
      comments={comments}
      hasSentComments={false}
      onSend={(command) => calls.push(command)}
      onComment={(comment) => comments.push(comment)}
      onCommenting={() => {}}
      choice={null}
      size={{ columns, rows }}
      keys={keys}
      onChoose={(choice) => calls.push(choice)}
      onQuit={() => calls.push('quit')}
      onSuspend={() => calls.push('suspend')}
      onWindowTitle={() => {}}
    />,
  );
  await until(() => keys.listenerCount('key') > 0);
  const frame = () => withoutStyle(lastFrame());

  async function press(...names) {
    // `act` waits for every render that the keys lead to. Outside it, timers render as they do in a terminal.
    globalThis.IS_REACT_ACT_ENVIRONMENT = true;
    await act(async () => {
      for (const name of names) keys.emit('key', { name, sequence: name });
    });
    globalThis.IS_REACT_ACT_ENVIRONMENT = false;
    return frame();
  }
  function happen(event) {
    applyEvent(state, event);
    events.emit('event', event);
  }
  const shows = (pattern) => until(() => pattern.test(frame()), frame);
  return { state, source, calls, comments, frame, styled: lastFrame, press, happen, shows };
}

describe('the running screen', () => {
  test('has the progress, the heartbeat, the last failure and the keys', async () => {
    const lastOutputAt = Date.parse(SESSION.at) + 105_000;
    const { frame, source } = await dashboard('session.started', {
      later: 108_000,
      adapt: ({ liveOutputs }) =>
        liveOutputs.push({ file: OUTPUT_FILE, pane: paneOf([]), bytes: 18_000, lastOutputAt }),
    });
    expect(frame()).toMatch(/1 of 2 .*about \d+s left · \d+k tokens/);
    expect(frame()).toMatch(/✓ 1\. Add one +⚑[\s\S]*◐›2\. Add two +2\/2/);
    expect(frame()).toMatch(
      /\[Agent\] › Changes › Gates › Build › Tests +attempt 2 of 2 · 1m48s of 30m · 18 kB · quiet 3s/,
    );
    expect(frame()).toMatch(/\n Last attempt: test exited 1\n p pause/);
    expect(heartbeatLines(source, Date.now())).toEqual([
      'running: agent · attempt 2 of 2 · 1m48s of 30m · 18 kB · quiet 3s',
    ]);
  });

  test('counts a limit down, with the time of day', async () => {
    const { at, task } = SESSION;
    const end = new Date(Date.parse(at) + 8_468_000);
    const wait = { type: 'wait.started', at, task, reason: 'limit', until: end.toISOString(), message: '' };
    const { frame, press, calls } = await dashboard('session.started', { more: [wait] });
    expect(frame()).toMatch(
      new RegExp(`Quota reached\\. Resuming at ${end.toTimeString().slice(0, 5)}.*, in 2h21m08s +pause 1 of 12`),
    );
    expect(frame()).toMatch(/no attempt spent\n.*r retry now/);
    await press('r');
    expect(calls).toEqual([{ type: 'retryNow', task }]);
  });

  test('has a spinner only while something runs, and a timer while paused', async () => {
    expect((await dashboard('session.started')).frame()).toMatch(SPINNER);
    const paused = await dashboard('session.started', {
      later: 65_000,
      more: [{ type: 'run.paused', at: SESSION.at }],
    });
    expect(paused.frame()).not.toMatch(SPINNER);
    expect(paused.frame()).toContain('Paused for 1m05s');
  });

  test('shows every view of any task and attempt', async () => {
    const { press } = await dashboard('session.started');
    expect(await press('left', '2')).toMatch(/\[Checks\][\s\S]*✗ test +test exited 1[\s\S]*attempt 1\/2 · TestsFailed/);
    expect(await press('k', 'tab')).toMatch(/\[Diff\][\s\S]*\+return "one"/);
    expect(await press('4')).toContain('Carry out one task');
    expect(await press('G')).toContain('How to end');
    expect(await press('5')).toMatch(/Add one[\s\S]*✓ ticked/);
    expect(await press('1', 'z')).toMatch(/^╭─ \[Output\][\s\S]*● write_file one\.lua/m);
    expect(await press('z', 'f')).toContain('◐›2. Add two');
  });

  test('asks before it skips or quits, and any other key says no', async () => {
    const { press, calls } = await dashboard('session.started');
    expect(await press('s')).toMatch(/Give up .*Add two[\s\S]*y yes +n no/);
    await press('j', 'y', 'q', 'n', 'p', 's', 'y', 'q', 'y');
    expect(calls).toEqual([{ type: 'pause' }, { type: 'skip', task: SESSION.task }, 'quit']);
  });

  test('withdraws the question about a task that is done, so that a late y cannot give up the next', async () => {
    const firstDone = EVENTS.findIndex(({ type }) => type === 'task.completed');
    const { press, happen, shows, calls } = await dashboard('task.verified');
    await press('s');
    for (const event of EVENTS.slice(firstDone, EVENTS.indexOf(SESSION) + 1)) happen(event);
    await shows(/◐›2\. Add two/);
    expect(await press('y')).not.toContain('Give up');
    expect(calls).toEqual([]);
  });

  test('says why the run refused a command', async () => {
    const { happen, shows, frame } = await dashboard('session.started');
    const command = { type: 'skip', task: 'another' };
    happen({ type: 'command.rejected', at: SESSION.at, command, source: 'terminal', reason: 'it is done already' });
    await shows(/it is done already/);
    expect(frame()).not.toContain('Last attempt');
  });

  test('takes no command when it is read-only', async () => {
    const { press, calls } = await dashboard('session.started', { isReadOnly: true });
    expect(await press('p', 's', 'y', 'q')).toContain('read-only');
    expect(calls).toEqual(['quit']);
  });

  test('keeps its place in output that grows, until it is told to follow', async () => {
    const lines = Array.from({ length: 100 }, (_, index) => `row ${index}.`);
    const live = { file: OUTPUT_FILE, pane: paneOf(lines), bytes: 1, lastOutputAt: 0 };
    const { press } = await dashboard('session.started', { adapt: ({ liveOutputs }) => liveOutputs.push(live) });
    const rowsShown = (text) => text.match(/row \d+\./g);
    const before = rowsShown(await press('pageup'));
    expect(before).not.toContain('row 99.');
    live.pane = paneOf([...lines, 'the newest']);
    expect(rowsShown(await press('x'))).toEqual(before);
    expect(await press('g')).toContain('row 0.');
    expect(await press('f')).toContain('the newest');
  });
});

test('each notice has the row for a while, and then gives it up', async () => {
  const { at } = EVENTS.findLast(({ type }) => type === 'task.verified');
  const more = ['First words.', 'Second words.'].map((message) => ({ type: 'notice', at, level: 'info', message }));
  const rowAfter = async (later) => {
    const adapt = ({ state }) => state.notices.splice(0, state.notices.length - more.length);
    return (await dashboard('task.verified', { more, later, adapt })).frame().split('\n').at(-2).trim();
  };
  expect([await rowAfter(1000), await rowAfter(15_000), await rowAfter(30_000)]).toEqual([
    'First words.',
    'Second words.',
    '',
  ]);
});

test('a notice that is too long for its row is shown part by part, and none of it is lost', async () => {
  const { at } = EVENTS.findLast(({ type }) => type === 'task.verified');
  const message = Array.from({ length: 20 }, (_, index) => `word${index}`).join(' ');
  const more = [{ type: 'notice', at, level: 'warning', message }];
  const adapt = ({ state }) => state.notices.splice(0, state.notices.length - 1);
  const rows = [];
  for (const later of [1000, 11_000])
    rows.push((await dashboard('task.verified', { more, later, adapt, columns: 80 })).frame().split('\n').at(-2));
  expect(rows.join('').replace(/\s+/g, ' ')).toBe(` ! ${message.replace('word11 ', '1/2 word11 ')} 2/2`);
});

describe('the Diff view', () => {
  const fileOf = (path, lines) =>
    `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -7,2 +7,${lines.length} @@\n${lines.join('\n')}\n`;
  const added = Array.from({ length: 300 }, (_, index) => `+const row${index} = "\x1b]0;x\x07${index}";`);
  const patch =
    fileOf('a.js', [' keep();', '-old();', ...added]) + fileOf('z.py', [' pass', `+print("${'字'.repeat(90)}")`]);
  const withPatch = (more = () => {}) => ({
    adapt(source) {
      const { read } = source;
      source.read = (name) => (name.endsWith('.patch') ? patch : read(name));
      more(source);
    },
  });

  test('goes by line, file and task, and keeps its cursor in view', async () => {
    const { press } = await dashboard('run.ended', withPatch());
    expect(await press('3')).toMatch(/✗›2\. Add two[\s\S]*› {2}8 -old\(\);[\s\S]*file 1 of 2/);
    expect(await press(...Array(40).fill('j'))).toMatch(/› 47 \+const row39 = "39";.*\n╰/);
    const last = await press('n');
    expect(last).toMatch(/z\.py \+1 -0[\s\S]*› {2}8 \+print[\s\S]*file 2 of 2/);
    expect(
      new Set(
        last
          .split('\n')
          .slice(2, -3)
          .map((row) => stringWidth(row)),
      ),
    ).toEqual(new Set([100]));
    expect(await press('n')).toContain('There is no later diff.');
    expect(await press('g')).toContain('›✗ TestsFailed');
    expect(await press('[')).toMatch(/✓›1\. Add one[\s\S]*a\.js \+300 -1/);
  });

  test('opens at the file that a flag names, in the colours of its language', async () => {
    const flagged = ({ state }) =>
      Object.assign([...state.tasks.values()][0], { flags: [{ kind: 'stub', message: 'z.py has a stub' }] });
    const { press, styled } = await dashboard('session.started', withPatch(flagged));
    expect(await press('3')).toMatch(/✓›1\. Add one[\s\S]*⚑ stub: z\.py has a stub[\s\S]*z\.py \+1[\s\S]*a\.js/);
    expect(styled()).toContain('\x1b[33mprint');
  });

  test('gives a comment its file, line and code, and an emptied one no text', async () => {
    const { press, comments } = await dashboard('run.ended', withPatch());
    expect(await press('3', 'c', ...'Why?', 'return', 'return')).toMatch(
      /1 comment to send[\s\S]*-old\(\);.*\n.*│ Why\?/,
    );
    expect(await press('c')).toContain('> Why?');
    await press('ctrl+u', 'return');
    const place = { taskId: '2', path: 'a.js', line: 8, isRemoved: true, code: 'old();' };
    expect(comments).toMatchObject([
      { ...place, text: 'Why?' },
      { ...place, text: '' },
    ]);
  });

  test('puts a comment that is begun above the diff on the first file, and takes none of it for keys', async () => {
    const { press, comments, calls } = await dashboard('session.started', withPatch());
    await press('3', 'g', 'c', ...'please say why', 'return');
    expect(comments).toMatchObject([{ path: 'a.js', line: null, text: 'please say why' }]);
    expect(calls).toEqual([]);
  });

  test('keeps a comment that is being typed when the run ends', async () => {
    const { press, happen, shows, comments } = await dashboard('session.started', withPatch());
    await press('3', 'c', ...'Not ');
    happen(EVENTS.findLast(({ type }) => type === 'run.ended'));
    await shows(/> Not/);
    await press(...'quite.', 'return');
    expect(comments).toMatchObject([{ text: 'Not quite.' }]);
  });
});

test('the halt screen has the cause, the next action, the attempts and the checks', async () => {
  const { frame, press, calls } = await dashboard('run.ended', { rows: 40 });
  expect(frame()).toMatch(/Halted: TestsFailed +2\. Add two[\s\S]*Next: [\s\S]*Attempt +Time +Result/);
  expect(frame()).toMatch(/✓ Gates[\s\S]*✗ test[\s\S]*two\.lua:wrong[\s\S]*Needs you[\s\S]*r retry +a accept/);
  await press('a', 'y', 'r', 'q');
  expect(calls).toEqual([{ type: 'accept', task: SESSION.task }, 'retry', 'quit']);
});

test('the help lists every key, and fits the smallest full layout', async () => {
  const help = await (await dashboard('session.started', { columns: 80 })).press('?');
  expect(BINDINGS.filter((binding) => !binding.isObvious && !binding.isOfDiff && !help.includes(binding.help))).toEqual(
    [],
  );
  const ofDiff = await (await dashboard('session.started', { columns: 80 })).press('3', '?');
  expect(BINDINGS.filter((binding) => binding.isOfDiff && !ofDiff.includes(binding.help))).toEqual([]);
});

test.each([30, 60, 80, 99])('at %i columns every row of the panes is that wide, whatever the text', async (columns) => {
  const texts = [
    '添加登录页面和注册页面以及更多的功能'.repeat(3),
    'أضف صفحة تسجيل الدخول',
    'e\u0301e\u0301 👩‍👩‍👧 ❤️ \u200b\t\u202e',
    '\x1b[2J\x1b]0;x\x07\x9b31m bell\x07',
  ];
  const tasks = texts.map((text, line) => ({ key: text, line, text, status: 'open', optional: false, heading: text }));
  const { frame, press } = await dashboard('session.started', {
    columns,
    adapt: ({ state }) => state.listing.push(...tasks),
  });
  for (const text of [frame(), await press('z')]) {
    const rows = text.split('\n');
    expect(rows).toHaveLength(24);
    expect(new Set(rows.slice(2, -3).map((row) => stringWidth(row)))).toEqual(new Set([columns]));
    expect(text).not.toMatch(/[\x00-\x09\x0b-\x1f\x80-\x9f\u202e]/);
  }
});

test("an agent's screen is reflowed to the pane: its rules, its footer and its paragraphs", () => {
  const content = reflowed(
    paneOf(['', '─'.repeat(120), `? for shortcuts${'model'.padStart(104)}`, `  ${'word '.repeat(22)}last`, '  again']),
  );
  const rows = [1, 2, 3, 4].flatMap((line) => content.rowsAt(line, 40));
  expect(rows[0]).toBe('─'.repeat(40));
  expect(rows[1]).toBe(`? for shortcuts${'model'.padStart(25)}`);
  expect(rows.at(-1)).toBe('  word last again');
});
