import { describe, expect, test } from 'vitest';
import { PROMPT, runSession, withCustomAgent } from '../../rig/agent-session.ts';
import { Project } from '../../rig/project.ts';

const ANSWERS = 'echo TASK_COMPLETED';

describe.each(['interactive', 'oneShot'])('in %s mode, a session', (executionMode) => {
  const steps = [{ run: 'env | grep -E "^AGY_RUNNER_(ROLE|TASK)=" > ../seen' }];
  // As when the runner is itself started by an agent.
  const env = { AGY_RUNNER_ROLE: 'outer', AGY_RUNNER_TASK: 'outer' };

  async function variablesSeen(request) {
    const project = new Project({ rules: [{ steps }], env, settings: { terminal: { executionMode } } });
    await runSession(project, request);
    return project.read('../seen').trim().split('\n').sort();
  }

  test('is told its role and its task', async () => {
    const seen = await variablesSeen({ role: 'review', taskId: '1.10' });
    expect(seen).toEqual(['AGY_RUNNER_ROLE=review', 'AGY_RUNNER_TASK=1.10']);
  });

  test('that has no task is told only its role', async () => {
    expect(await variablesSeen({ role: 'review', taskId: null })).toEqual(['AGY_RUNNER_ROLE=review']);
  });
});

test('a custom agent gets its argument template, with nothing in the prompt expanded, and a closed stdin', async () => {
  const oneShotArguments = ['--model', '{model}', '--name={model}', '--dir={workspace}', '{prompt}'];
  const project = withCustomAgent(`cat; echo "$# $1" > ../args; printf %s "$2" > ../prompt; ${ANSWERS}`, {
    settings: { terminal: { oneShotArguments } },
  });
  const prompt = 'Add "one" %PATH% & {model}\n';
  await runSession(project, { prompt });
  expect(project.read('../args')).toBe(`2 --dir=${project.root}\n`);
  expect(project.read('../prompt')).toBe(prompt);
});

describe('a prompt of 200 kB', () => {
  const prompt = `${'a line of details that goes on\n'.repeat(6600)}THE END\n`;

  test('arrives whole on stdin', async () => {
    const project = withCustomAgent(`cat > ../prompt; ${ANSWERS}`);
    await runSession(project, { prompt });
    expect(project.read('../prompt')).toBe(prompt);
  });

  test('goes by file where it would not fit an argument', async () => {
    const readsFile = `cat "$(echo "$1" | sed 's/.*the file \\(.*\\) and follow.*/\\1/')" > ../prompt`;
    const project = withCustomAgent(readsFile, { settings: { terminal: { oneShotArguments: ['{prompt}'] } } });
    await runSession(project, { prompt });
    expect(project.read('../prompt')).toBe(prompt);
  });

  test('goes by file to agy, which would cut it', async () => {
    const project = new Project({ rules: [{}], settings: { terminal: { executionMode: 'oneShot' } } });
    await runSession(project, { prompt });
    expect(project.sessions()[0].prompt).toContain(`Read all of the file ${project.path('../session/prompt.md')}`);
  });
});

describe('a plain-text agent', () => {
  const prompt = `Return HTTP 429: rate limit exceeded. ${PROMPT}`;
  const printsNotice = `echo "You've hit your weekly limit · resets Jan 2, 2099 2am (Asia/Tokyo)"`;
  const spentUntil2099 = { kind: 'limited', cause: 'quota', resetAt: Date.parse('2099-01-01T17:00Z') };

  test.each([
    [
      'echoes its prompt, re-wrapped, to both streams has only said what follows',
      'tr " " "\\n" > ../echo; cat ../echo; cat ../echo >&2; echo; echo Hello',
      { kind: 'replied', reply: 'Hello\n' },
    ],
    ['echoes a prompt about limits and then fails has met no limit', 'cat >&2; exit 1', { kind: 'failed' }],
    ['prints nothing and exits 0 has failed', 'true', { kind: 'failed' }],
    ['prints the marker and exits 1 has failed', `${ANSWERS}; exit 1`, { kind: 'failed' }],
    ['prints only a limit notice and exits 0 has met a limit', printsNotice, spentUntil2099],
    ['prints only a limit notice and exits 1 has met a limit', `${printsNotice}; exit 1`, spentUntil2099],
    [
      'fails with a phrase from limitPatterns has met a limit',
      'echo "Slow down, try again in 20 hours" >&2; exit 1',
      { kind: 'limited', cause: 'rate', resetAt: expect.any(Number) },
    ],
    ['is not signed in is unavailable', 'echo "Not logged in" >&2; exit 1', { kind: 'unavailable' }],
  ])('that %s', async (_, script, expected) => {
    const project = withCustomAgent(script, { settings: { limits: { limitPatterns: ['slow DOWN'] } } });
    const { outcome } = await runSession(project, { prompt });
    expect(outcome).toMatchObject(expected);
  });

  test('may split a character over two reads', async () => {
    const project = withCustomAgent(`printf '\\344\\270'; sleep 0.2; printf '\\255\\n'; ${ANSWERS}`);
    const { printed } = await runSession(project);
    expect(printed).toBe('中\nTASK_COMPLETED\n');
  });
});

describe("Codex's config.toml", () => {
  // A stand-in that is not signed in, and answers with the names of the keys that it was given.
  const codex = `#!/bin/sh
case "$1" in --version) echo 0.177.3;; login) exit 1;; *) env | sed -n 's/_API_KEY=.*//p';; esac\n`;
  const withConfig = (config) =>
    new Project({
      files: { '../bin/codex': codex, '../.codex/config.toml': config },
      env: { LOCAL_API_KEY: 'made-up', OTHER_API_KEY: 'made-up' },
      settings: { terminal: { agent: 'codex' } },
    });

  test.each([
    ['a table', '[model_providers.local]\nenv_key = "LOCAL_API_KEY"\n# env_key = "OTHER_API_KEY"'],
    ['an inline table', 'model_providers = { local = { env_key = "LOCAL_API_KEY" } }'],
  ])("lets a provider's key through, and no other, when it is named in %s", async (_, provider) => {
    const { output } = await runSession(withConfig(`model_provider = "local"\r\n${provider}\n`));
    expect(output).toBe('LOCAL\n');
  });

  test('leaves Codex signed out if it names no provider', async () => {
    await expect(runSession(withConfig('model = "gpt"\n'))).rejects.toThrow('codex is not signed in');
  });

  test('is named, and not quoted, if it is not TOML', async () => {
    const failure = await runSession(withConfig('token = made-up-secret\n')).catch((error) => error.message);
    expect(failure).toMatch(/config\.toml cannot be read/);
    expect(failure).not.toContain('made-up-secret');
  });
});
