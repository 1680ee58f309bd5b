import { describe, expect, test } from 'vitest';
import { statedReset } from '../../../src/adapters/agents/failures.ts';
import { PROFILES } from '../../../src/adapters/agents/invocation.ts';
import { resolveModel } from '../../../src/adapters/agents/models.ts';
import { readTurn } from '../../rig/turn.ts';

describe('a stated reset', () => {
  const now = Date.parse('2026-12-25T12:00:30Z');

  test.each([
    ['Resets in 2h23m26s.', '2026-12-25T14:23:56'],
    ['Resets in 167h 19m', '2027-01-01T11:19:30'],
    ['Your quota will reset after 0s.', '2026-12-25T12:00:30'],
    ['it will refresh in 4 hours, 51 minutes', '2026-12-25T16:51:30'],
    ['Please try again in 1.5s.', '2026-12-25T12:00:31'],
    ['resets 9:20pm (Asia/Singapore)', '2026-12-25T13:20:00'],
    ['resets 12:50am (America/Los_Angeles)', '2026-12-26T08:50:00'],
    ['resets Jan 30, 11:30am (Asia/Calcutta)', '2027-01-30T06:00:00'],
    ['resets Mar 20, 2am (America/Denver)', '2027-03-20T08:00:00'],
    ['resets Mon 12:00am (UTC)', '2026-12-28T00:00:00'],
    ['Access resets at 1:51 PM GMT+5:30.', '2026-12-26T08:21:00'],
    ['resets 3am UTC-11', '2026-12-25T14:00:00'],
    ['Access resets at 12:00 PM UTC.', '2026-12-25T12:00:00'],
    ['Claude AI usage limit reached|1798200000', '2026-12-25T12:00:00'],
  ])('%j is %s', (text, time) => expect(new Date(statedReset(text, now)).toISOString().slice(0, 19)).toBe(time));

  test('with no zone is local time, and there may be none', () => {
    expect(statedReset('or try again at Dec 28th, 2026 11:43 AM.', now)).toBe(new Date(2026, 11, 28, 11, 43).getTime());
    expect(statedReset('or try again later. Reset 3 times.', now)).toBeNull();
  });
});

test('a base name needs an effort if the model has several', () => {
  const models = ['A 1 (High)', 'A 1 (Low)', 'B 2 (Medium)'].map((label) => ({
    label,
    id: label.toLowerCase().replace(/\W+/g, '-').replace(/-$/, ''),
  }));
  expect(resolveModel('b 2', models).id).toBe('b-2-medium');
  expect(() => resolveModel('A 1', models)).toThrow(/needs an effort.*a-1-high, a-1-low$/);
});

test('an error that agy got over does not undo a conclusive answer', () => {
  const result = (response) => [
    {
      event: 'result',
      result: { status: 'ERROR', error: 'API error (attempt 1): UNAVAILABLE (code 503): x', response },
    },
  ];
  expect(readTurn(PROFILES.agy, result('TASK_COMPLETED\n')).outcome.kind).toBe('replied');
  expect(readTurn(PROFILES.agy, result('Half of')).outcome).toMatchObject({ kind: 'limited', cause: 'outage' });
});

describe("Claude Code's documented events", () => {
  const failed = (result, more = {}) => ({ type: 'result', subtype: 'success', is_error: true, result, ...more });

  test('give the feed, the reply, the tokens and the cost', () => {
    const { outcome, turn, feed } = readTurn(PROFILES.claude, [
      { type: 'system', subtype: 'init', model: 'opus' },
      {
        type: 'assistant',
        message: {
          content: [
            { type: 'text', text: 'Looking.' },
            { type: 'tool_use', name: 'Bash', input: { command: 'ls' } },
          ],
        },
      },
      { type: 'user', message: { content: [{ type: 'tool_result', content: 'rate limit exceeded' }] } },
      {
        type: 'rate_limit_event',
        rate_limit_info: { status: 'allowed_warning', overageStatus: 'rejected', resetsAt: 1 },
      },
      {
        type: 'result',
        subtype: 'success',
        is_error: false,
        result: 'TASK_COMPLETED',
        total_cost_usd: 0.5,
        usage: { input_tokens: 1, cache_read_input_tokens: 2, output_tokens: 4 },
      },
    ]);
    expect(outcome).toEqual({ kind: 'replied', reply: 'TASK_COMPLETED' });
    expect(feed).toBe('Looking.\n● Bash ls\n  │ rate limit exceeded\n');
    expect(turn).toMatchObject({ tokens: 7, costUsd: 0.5, model: 'opus' });
  });

  test.each([
    [
      [
        { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 2e9 } },
        failed('You’ve hit your 5-hour limit · resets 9:20pm (Asia/Singapore)'),
      ],
      { kind: 'limited', cause: 'quota', resetAt: 2e12 },
    ],
    [[failed('API Error: Repeated 529 Overloaded errors')], { kind: 'limited', cause: 'outage' }],
    [[failed('Not logged in · Please run /login')], { kind: 'unavailable' }],
    [[failed('Credit balance is too low')], { kind: 'unavailable' }],
    [[failed("There's an issue with the selected model (x)")], { kind: 'unavailable' }],
    [[failed('Prompt is too long')], { kind: 'failed' }],
    [
      [{ type: 'result', subtype: 'error_max_turns', is_error: true, errors: ['Reached max turns'] }],
      { kind: 'failed', message: expect.stringContaining('max turns') },
    ],
  ])('give each failure its kind (%#)', (events, outcome) =>
    expect(readTurn(PROFILES.claude, events, { code: 1 }).outcome).toMatchObject(outcome),
  );
});

test.each([
  ['agy', { event: 'result', result: { status: 'SUCCESS', response: 'TASK_COMPLETED', usage: 7, error: null } }],
  ['claude', { type: 'result', subtype: 'success', result: 'TASK_COMPLETED', usage: 7, message: 'new' }],
  [
    'codex',
    { type: 'item.completed', item: { type: 'agent_message', text: 'TASK_COMPLETED', changes: 7 } },
    { type: 'turn.completed', usage: 7 },
  ],
  [
    'gemini',
    { type: 'message', role: 'assistant', content: 'TASK_COMPLETED' },
    { type: 'result', status: 'success', stats: 7 },
  ],
])('a new kind of event from %s, or a field whose type has changed, does not cost the answer', (agent, ...events) => {
  const newEvent = { event: 'new', type: 'new', message: { content: [null] }, item: null };
  const { outcome, turn } = readTurn(PROFILES[agent], [newEvent, ...events]);
  expect(outcome).toEqual({ kind: 'replied', reply: 'TASK_COMPLETED' });
  expect(turn.tokens).toBeNull();
});

test("one agent's own words for a failure are not looked for in another's, but a custom agent may wrap any", () => {
  const kindFor = (agent) => readTurn(PROFILES[agent], '', { stderr: 'You hit your spend cap', code: 1 }).outcome.kind;
  expect(kindFor('codex')).toBe('unavailable');
  expect(kindFor('gemini')).toBe('limited');
  expect(kindFor('custom')).toBe('unavailable');
});
