import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PROFILES } from '../../src/adapters/agents/invocation.ts';
import { readModels, readSpent } from '../../src/adapters/agents/profiles/agy.ts';
import { readScreenAnswer } from '../../src/adapters/agents/pty/screen-text.ts';
import { DATA } from '../rig/shared-data.ts';
import { readTurn } from '../rig/turn.ts';

const { agy, codex } = PROFILES;
const read = (name) => (existsSync(join(DATA, name)) ? readFileSync(join(DATA, name), 'utf8') : '');
const sections = (text, heading) =>
  text
    .split(heading)
    .slice(1)
    .map((part) =>
      part
        .trimEnd()
        .split('\n')
        .slice(1)
        .filter((row) => row !== '[blank rows]'),
    );
const said = (text) => ({ message: expect.stringContaining(text) });

describe('agy', () => {
  test.each([
    ['success-edit', 0, { kind: 'replied', reply: expect.stringMatching(/^SUMMARY: Added/) }],
    [
      'quota',
      3,
      {
        kind: 'limited',
        cause: 'quota',
        resetAt: expect.toSatisfy((time) => Math.abs(time - Date.now() - 8_606_000) < 60_000),
      },
    ],
    ['unknown-model', 1, { kind: 'unavailable', ...said('invalid model selection') }],
    ['not-signed-in', 1, { kind: 'unavailable', remedy: agy.remedies.signIn }],
    ['filter-blocked', 0, { kind: 'failed', ...said('safety filter') }],
    ['permission-denied', 0, { kind: 'failed', ...said('"command" permission') }],
    ['print-timeout', 3, { kind: 'timeout' }],
  ])('gives the outcome that the recording %s calls for', (name, code, expected) => {
    const { outcome, feed } = readTurn(agy, read(`agy-recorded/${name}.stdout.jsonl`), {
      code,
      stderr: read(`agy-recorded/${name}.stderr.txt`),
    });
    expect(outcome).toMatchObject(expected);
    expect(feed).not.toMatch(/step_update|AGY_ERROR/);
  });

  test('API errors are told apart', () => {
    const outcomes = sections(read('agy-recorded/api-errors.stderr.txt'), /^=== /m).map(
      (rows) => readTurn(agy, '', { code: 3, stderr: rows.join('\n') }).outcome,
    );
    expect(outcomes.map(({ kind, cause }) => cause ?? kind)).toEqual(['outage', 'outage', 'network', 'outage']);
  });

  test('screens give their state, the model and the reply', () => {
    const screens = sections(read('agy-recorded/screens.txt'), /^=== /m);
    const { cues } = agy.interactive;
    expect(screens.map((rows) => cues.state(rows).kind)).toEqual([
      'starting',
      'trust',
      'ready',
      'busy',
      'busy',
      'background',
      'dialog',
      'dialog',
      'dialog',
    ]);
    for (const rows of screens.filter((each) => /ready|background/.test(cues.state(each).kind))) {
      expect(cues.activeModel.read(rows)).toBe('Gemini 3.8 Flash · high');
      expect(readScreenAnswer(rows, 'A prompt that is not shown', cues, 120).reply).toBe('REPLY TEXT');
    }
  });

  test('lists its models, and says whose quota is spent', () => {
    expect(readModels(read('agy-recorded/models.stdout.json'))).toHaveLength(13);
    const spentUntil = (model) => readSpent(read('agy-recorded/usage-drained.stdout.json'), [model])[0];
    const reset = Date.parse('2026-11-08T06:01:26Z');
    expect(spentUntil('gemini-3.8-flash-high')).toBeNull();
    expect(spentUntil('gemini-4-argon-low')).toBeNull();
    expect(spentUntil('claude-opus-5-5-high')).toBe(reset);
    expect(spentUntil('gpt-oss-120b-medium')).toBe(reset);
  });

  test('its help lists every flag that we pass', () => {
    const call = { workspace: '/w', model: 'm', sandbox: true, timeoutMs: 1, extraArguments: [], conversation: 'c' };
    const flags = [...agy.oneShot.arguments(call), ...agy.interactive.arguments(call)].filter((word) =>
      word.startsWith('--'),
    );
    expect(flags.filter((flag) => !read('agy-recorded/help.stderr.txt').includes(`  ${flag} `))).toEqual([]);
  });

  test('hook payloads are never taken for an answer', () => {
    expect(readTurn(agy, read('agy-recorded/hooks-background-command.jsonl')).outcome.kind).toBe('failed');
  });
});

const HEADLESS = {
  replied:
    'codex-ok codex-ok-shell codex-read-only codex-sandbox-git gemini-ok gemini-ok-auto gemini-ok-shell gemini-no-yolo',
  quota: 'codex-quota codex-quota-days codex-quota-free-tokyo codex-quota-team gemini-quota gemini-billing',
  rate: 'codex-429 gemini-429',
  outage: 'codex-500 gemini-500',
  network: 'codex-down codex-cut gemini-down',
  unavailable:
    'codex-401 codex-404 codex-billing codex-full-auto codex-login-status codex-no-git gemini-untrusted gemini-400 gemini-401 gemini-404 gemini-no-auth',
  error: 'gemini-cut gemini-empty',
  failed: 'codex-context codex-empty gemini-context',
};

test.each(readdirSync(join(DATA, 'other-agents-recorded/headless')))('the recording %s gives its outcome', (file) => {
  const [, exit, stdout, stderr] = /^exit (\w+)[\s\S]*?^--- stdout\n([\s\S]*)^--- stderr\n([\s\S]*)/m.exec(
    read(`other-agents-recorded/headless/${file}`),
  );
  const { outcome } = readTurn(PROFILES[file.split('-')[0]], stdout, {
    stderr,
    ...(exit === 'SIGKILL' ? { how: 'timeout', code: null } : { code: Number(exit) }),
  });
  expect(HEADLESS[outcome.cause ?? outcome.kind].split(' ')).toContain(file.replace('.txt', ''));
  if (file.includes('quota')) expect(outcome.resetAt).toEqual(expect.any(Number));
});

test("Codex's screens give their state, the reply and the error", () => {
  const { cues } = codex.interactive;
  const screens = (name) => sections(read(`other-agents-recorded/screens/codex-${name}.txt`), /^===== /m);
  const answer = (name) =>
    readScreenAnswer(screens(name)[0], 'When you are done, end with this line:\nTASK_COMPLETED', cues, 100);
  const stateOf = (name) => cues.state(screens(name)[0]).kind;
  expect(stateOf('trust')).toBe('trust');
  expect(stateOf('no-auth')).toBe('signedOut');
  expect(stateOf('inline')).toBe('ready');
  expect(screens('paste').slice(0, 3).map(cues.state)).toEqual([
    { kind: 'ready', draft: false },
    { kind: 'ready', draft: true },
    { kind: 'busy' },
  ]);
  expect(answer('inline').reply).toMatch(/^I wrote hello.txt.*row\.\n+TASK_COMPLETED$/);
  expect(answer('marker-only').reply).toBe('TASK_COMPLETED');
  expect(answer('quota').error).toContain('try again at 1:53 PM');
});
