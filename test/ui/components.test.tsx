import { join } from 'node:path';
import { Box } from 'ink';
import { render } from 'ink-testing-library';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { JournalReader } from '../../src/adapters/store/journal-reader.ts';
import { viewRunFolder } from '../../src/adapters/store/run-files.ts';
import { runFolder, runIds } from '../../src/adapters/store/runs.ts';
import { fold } from '../../src/engine/log/fold.ts';
import { Activity } from '../../src/ui/dashboard/components/Activity.tsx';
import { Body } from '../../src/ui/dashboard/components/Body.tsx';
import { Footer } from '../../src/ui/dashboard/components/Footer.tsx';
import { Header } from '../../src/ui/dashboard/components/Header.tsx';
import { Pulse } from '../../src/ui/dashboard/components/Pulse.tsx';
import { BINDINGS } from '../../src/ui/dashboard/keys.ts';
import { Model } from '../../src/ui/dashboard/model.ts';
import { paneOf, reflowed } from '../../src/ui/dashboard/reflow.ts';
import { heartbeatLine } from '../../src/ui/plain/follow.ts';
import { withoutStyle } from '../../src/ui/text/style.ts';
import { REPOSITORY } from '../rig/files.ts';

const STATE = join(REPOSITORY, 'test/fixtures/format-1/state');
const FOLDER = runFolder(STATE, runIds(STATE)[0]);
const EVENTS = new JournalReader(FOLDER).read();

/** The stored run as it stood after the last event of this type. */
function dashboard(type, { columns = 100, rows = 24, live = null, more = [], readOnly = false } = {}) {
  const state = fold([...EVENTS.slice(0, EVENTS.findLastIndex((event) => event.type === type) + 1), ...more]);
  const calls = [];
  const send = readOnly ? undefined : (command) => calls.push(command);
  const source = {
    ...viewRunFolder(FOLDER),
    state,
    folder: FOLDER,
    alive: true,
    live,
    pauseRequested: false,
    subscribe: () => () => {},
    send,
  };
  const host = {
    title: 'shop · tasks.md',
    choose: (choice) => calls.push(choice),
    interrupt: () => calls.push('interrupt'),
    suspend() {},
  };
  const model = new Model(source, null, host, { columns, rows });
  const frame = (later = 0) => {
    const now = state.lastEventAt + later;
    const { lastFrame, unmount } = render(
      <Box flexDirection="column">
        <Header model={model} now={now} />
        <Body model={model} />
        <Activity model={model} now={now} />
        <Footer model={model} />
      </Box>,
    );
    const text = withoutStyle(lastFrame());
    unmount();
    return text;
  };
  const press = (...keys) => {
    for (const key of keys) model.press(key);
    return frame();
  };
  return { model, state, source, calls, frame, press };
}

describe('the running screen', () => {
  test('has the progress, the heartbeat, the last failure and the keys', () => {
    const { frame, source, state } = dashboard('session.started');
    source.live = { file: '', pane: paneOf([]), bytes: 18_000, lastOutputAt: state.lastEventAt + 105_000 };
    const text = frame(108_000);
    expect(text).toMatch(/1 of 2 .*about \d+s left · \d+k tokens/);
    expect(text).toMatch(/✓ 1\. Add one +⚑[\s\S]*◐›2\. Add two +2\/2/);
    expect(text).toMatch(
      /\[Agent\] › Changes › Gates › Build › Tests +attempt 2 of 2 · 1m48s of 30m · 18 kB · quiet 3s\n Last attempt: test exited 1\n p pause/,
    );
    expect(heartbeatLine(source, state.lastEventAt + 108_000)).toBe(
      'running: agent · attempt 2 of 2 · 1m48s of 30m · 18 kB · quiet 3s',
    );
  });

  test('counts a limit down, with the time of day', () => {
    const { at, task } = EVENTS.findLast(({ type }) => type === 'session.started');
    const until = new Date(Date.parse(at) + 8_468_000);
    const { frame, press, calls } = dashboard('session.started', {
      more: [{ type: 'wait.started', at, task, reason: 'limit', until: until.toISOString(), message: '' }],
    });
    expect(frame()).toMatch(
      new RegExp(
        `Quota reached\\. Resuming at ${until.toTimeString().slice(0, 5)}.*, in 2h21m08s +pause 1 of 12\\n.*no attempt spent\\n.*r retry now`,
      ),
    );
    press('r');
    expect(calls).toEqual(['retryNow']);
  });

  test('has a spinner only while something runs, and a timer while paused', () => {
    const paused = dashboard('session.started', { more: [{ type: 'run.paused', at: EVENTS.at(-1).at }] });
    const frames = [dashboard('session.started'), paused].map(({ model }) => {
      const { lastFrame, unmount } = render(<Pulse model={model} />);
      const text = withoutStyle(lastFrame());
      unmount();
      return text;
    });
    expect([frames, paused.frame(65_000)]).toEqual([['⊶', ''], expect.stringContaining('Paused for 1m05s')]);
  });

  test('shows every view of any task and attempt', () => {
    const { press } = dashboard('session.started');
    expect(press('left', '2')).toMatch(/\[Checks\][\s\S]*✗ test +test exited 1[\s\S]*attempt 1\/2 · TestsFailed/);
    expect(press('k', 'tab')).toMatch(/\[Diff\][\s\S]*\+return "one"/);
    expect(press('4')).toContain('Carry out one task');
    expect(press('G')).toContain('How to end');
    expect(press('5')).toMatch(/Add one[\s\S]*✓ ticked/);
    expect(press('1', 'z')).toMatch(/^╭─ \[Output\][\s\S]*● write_file one\.lua/m);
    expect(press('z', 'f')).toContain('◐›2. Add two');
  });

  test('asks before it skips or quits, and any other key says no', () => {
    const { press, calls } = dashboard('session.started');
    expect(press('s')).toMatch(/Give up this task[\s\S]*y yes +n no/);
    press('j', 'y', 'q', 'n', 'p', 's', 'y', 'q', 'y');
    expect(calls).toEqual(['togglePause', 'skip', 'interrupt']);
  });

  test('takes no command when it is read-only', () => {
    const { press, calls } = dashboard('session.started', { readOnly: true });
    expect(press('p', 's', 'y', 'q')).toContain('read-only');
    expect(calls).toEqual(['quit']);
  });

  test('keeps its place in output that grows, until it is told to follow', () => {
    const lines = Array.from({ length: 100 }, (_, index) => `row ${index}.`);
    const { files } = EVENTS.findLast(({ type }) => type === 'session.started');
    const { press, source } = dashboard('session.started', {
      live: { file: `${files}.output.log`, pane: paneOf(lines), bytes: 1, lastOutputAt: 0 },
    });
    const before = press('pageup');
    source.live.pane = paneOf([...lines, 'the newest']);
    expect([press(), before]).toEqual([before, expect.not.stringContaining('row 99.')]);
    expect([press('g'), press('f')]).toEqual([
      expect.stringContaining('row 0.'),
      expect.stringContaining('the newest'),
    ]);
  });
});

test('the halt screen has the cause, the next action, the attempts and the checks', () => {
  const { frame, press, calls } = dashboard('run.ended', { rows: 40 });
  expect(frame()).toMatch(
    /Halted: TestsFailed +2\. Add two[\s\S]*Next: [\s\S]*Attempt +Time +Result[\s\S]*✓ Gates[\s\S]*✗ test[\s\S]*two\.lua:wrong[\s\S]*Failed task[\s\S]*r retry +a accept/,
  );
  press('a', 'y', 'r', 'q');
  expect(calls).toEqual(['accept', 'retry', 'quit']);
});

test('the help lists every key, and fits the smallest full layout', () => {
  const help = dashboard('session.started', { columns: 80 }).press('?');
  expect(BINDINGS.filter((binding) => !help.includes(binding.help))).toEqual([]);
});

test.each([30, 60, 80, 99])('at %i columns every row of the panes is that wide, whatever the text', (columns) => {
  const { frame, state, press } = dashboard('session.started', { columns });
  const texts = [
    '添加登录页面和注册页面以及更多的功能'.repeat(3),
    'أضف صفحة تسجيل الدخول',
    'e\u0301e\u0301 👩‍👩‍👧 ❤️ \u200b\t\u202e',
    '\x1b[2J\x1b]0;x\x07\x9b31m bell\x07',
  ];
  state.listing.push(
    ...texts.map((text, line) => ({ key: text, line, text, status: 'open', optional: false, heading: text })),
  );
  for (const text of [frame(), press('z')]) {
    expect(
      new Set(
        text
          .split('\n')
          .slice(2, -3)
          .map((row) => stringWidth(row)),
      ),
    ).toEqual(new Set([columns]));
    expect([text.split('\n').length, /[\x00-\x09\x0b-\x1f\x80-\x9f\u202e]/.test(text)]).toEqual([24, false]);
  }
});

test("an agent's screen is reflowed to the pane: its rules, its footer and its paragraphs", () => {
  const content = reflowed(
    paneOf(['', '─'.repeat(120), `? for shortcuts${'model'.padStart(104)}`, `  ${'word '.repeat(22)}last`, '  again']),
  );
  const rows = [1, 2, 3, 4].flatMap((line) => content.rowsAt(line, 40));
  expect([rows[0], rows[1], rows.at(-1)]).toEqual([
    '─'.repeat(40),
    `? for shortcuts${'model'.padStart(25)}`,
    '  word last again',
  ]);
});
