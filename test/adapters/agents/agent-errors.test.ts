import { expect, test } from 'vitest';
import { PROFILES } from '../../../src/adapters/agents/invocation.ts';
import { quotaGroup, rankFallbacks, readSpent } from '../../../src/adapters/agents/profiles/agy.ts';
import { readTurn } from '../../rig/turn.ts';

const REPORTING = {
  agy: (error) => [{ event: 'result', result: { status: 'ERROR', error } }],
  claude: (result) => [{ type: 'result', subtype: 'success', is_error: true, result }],
  codex: (message) => [{ type: 'turn.failed', error: { message } }],
  gemini: (message) => [{ type: 'result', status: 'error', error: { message } }],
};

function meaningOf(agent, events, ending) {
  const { kind, cause, recheck } = readTurn(PROFILES[agent], events, { code: 1, ...ending }).outcome;
  return cause ?? (recheck ? `recheck ${recheck}` : kind);
}

test.each([
  ['agy', 'You have exhausted your quota on this model.', 'quota'],
  ['agy', 'Agent execution terminated due to error.', 'error'],
  ['agy', 'stream reading error: unexpected EOF', 'network'],
  ['agy', 'Eligibility check failed: dial tcp 192.0.2.1:443: i/o timeout', 'network'],
  ['agy', 'Authentication required.', 'recheck always'],
  ['agy', 'Authentication expired. Please log back in.', 'recheck inMidRun'],
  ['agy', 'The requested model was not found.', 'unavailable'],
  ['agy', 'Your current account is not eligible for Antigravity.', 'unavailable'],
  ['agy', 'User location is not supported for the API use.', 'unavailable'],
  ['agy', 'Verification Required', 'unavailable'],
  ['agy', 'This account is disabled for violation of the Terms of Service.', 'unavailable'],
  ['agy', 'You do not have a valid license of this product.', 'unavailable'],
  ['claude', 'OAuth token revoked', 'unavailable'],
  ['claude', 'You have reached your specified API usage limits.', 'quota'],
  ['claude', 'Your usage allocation has been disabled by your admin', 'unavailable'],
  ['codex', 'Your access token could not be refreshed.', 'unavailable'],
  ['codex', 'Selected model is at capacity.', 'outage'],
  ...Object.keys(REPORTING).flatMap((agent) => [
    [agent, 'Words that nobody has seen before.', 'error'],
    [agent, 'The maximum context length was exceeded.', 'failed'],
  ]),
])('when %s reports "%s", that is: %s', (agent, words, expected) => {
  expect(meaningOf(agent, REPORTING[agent](words))).toBe(expected);
});

test.each([
  ['New words.', { status: 'RESOURCE_EXHAUSTED' }, 'rate'],
  ['New words.', { error_code: 503 }, 'outage'],
  ['New words.', { retryable: true }, 'error'],
  ['New words.', { retryable: false }, 'recheck always'],
  ['Please sign in again later.', { status: 'UNAVAILABLE' }, 'outage'],
  ['You are not eligible.', { status: 'UNAVAILABLE', retryable: true }, 'unavailable'],
])('codes beat words, and a lasting error beats codes: "%s" with %j is %s', (words, codes, expected) => {
  expect(meaningOf('agy', REPORTING.agy(words), { stderr: `AGY_ERROR: ${JSON.stringify(codes)}\n` })).toBe(expected);
});

test.each([
  ['agy', { stderr: 'Error: something new' }, 'error'],
  ['agy', { stderr: 'panic: runtime error' }, 'failed'],
  ['agy', {}, 'failed'],
  ['custom', { stderr: 'Error: something new' }, 'failed'],
  ['gemini', { stderr: 'No container runtime.', code: 44 }, 'unavailable'],
  ['claude', { stderr: '--dangerously-skip-permissions cannot be used with root/sudo privileges' }, 'unavailable'],
])('when %s ends with no event and %j, that is: %s', (agent, ending, expected) => {
  expect(meaningOf(agent, '', ending)).toBe(expected);
});

test("Claude Code's last result counts, and its tokens include those of subagents", () => {
  const result = (text) => ({
    type: 'result',
    subtype: 'success',
    result: text,
    usage: { input_tokens: 100, output_tokens: 20 },
    modelUsage: { opus: { inputTokens: 200, outputTokens: 40 }, haiku: { inputTokens: 300, outputTokens: 60 } },
  });
  const running = (...tasks) => ({ type: 'system', subtype: 'background_tasks_changed', tasks });
  const { outcome, turn } = readTurn(PROFILES.claude, [
    running({}),
    result('Waiting.'),
    running(),
    result('TASK_COMPLETED'),
  ]);
  expect([outcome.reply, turn.tokens, turn.usage]).toEqual(['TASK_COMPLETED', 600, { input: 500, output: 100 }]);
});

test("a spent group of agy's quota holds only its own models", () => {
  const group = (id, left) => ({ buckets: [{ id, remaining_fraction: left, reset_time: '2030-01-01T00:00:00Z' }] });
  const groups = [group('gemini-5h', 1), group('gemini-carbon-weekly', 0), group('3p-5h', 1)];
  const models = ['gemini-3.8-flash-high', 'gemini-carbon-high', 'claude-opus-5-5-high'];
  expect(readSpent(JSON.stringify({ command: { data: { groups } } }), models)).toEqual([null, Date.UTC(2030, 0), null]);
  expect(models.map(quotaGroup)).toEqual(['gemini', 'gemini-carbon', '3p']);
});

test('automatic fallbacks are the newest model of each other family, at full effort', () => {
  const ids = ['gemini-3.8-flash-high', 'gemini-3.10-flash-high', 'gemini-3.1-pro-low', 'gemini-3.1-pro-high'];
  const models = [...ids, 'claude-opus-5-5-high', 'claude-sonnet-5-5-high'].map((id) => ({ id, label: id }));
  expect(rankFallbacks(models, 'claude-opus-5-5-high')).toEqual(['gemini-3.1-pro-high', 'gemini-3.10-flash-high']);
  expect(rankFallbacks(models, 'gemini-3.1-pro-low')).toEqual(['gemini-3.10-flash-high', 'claude-opus-5-5-high']);
});

test('a crash is described by its cause, and not by the last line of its trace', () => {
  const stderr = "Error: EROFS: mkdir '/a'\n    at main (a.js:1:1) {\n  errno: -30\n}\n\nNode.js v20.20.2\n";
  expect(readTurn(PROFILES.gemini, '', { stderr, code: 1 }).outcome.message).toContain("EROFS: mkdir '/a'");
});
