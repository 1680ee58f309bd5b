import { expect, test } from 'vitest';
import { withCustomAgent } from '../rig/agent-session.ts';
import { Project } from '../rig/project.ts';

const WORKS = 'echo x > one.lua; echo TASK_COMPLETED';

test('an agent that echoes the whole prompt, with the markers in it, has not answered', async () => {
  const echoes = 'tr " " "\\n" > ../echo; cat ../echo; cat ../echo >&2';
  const project = withCustomAgent(`echo x > one.lua; ${echoes}; echo; echo Hello`, {
    tasks: '- [ ] Return HTTP 429: rate limit exceeded\n  TASK_COMPLETED\n',
  });
  await project.exits(2);
  expect(project.halt().kind).toBe('MarkerMissing');
});

test("when agy's quota is spent, another agent finishes the attempt, and its tokens and cost are reported", async () => {
  const result = {
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: 'Done.\n\nTASK_COMPLETED',
    total_cost_usd: 0.25,
    usage: { input_tokens: 900, output_tokens: 100 },
  };
  // A stand-in that prints Claude Code's documented events.
  const claude = `#!/bin/sh
case "$1" in
  --version) echo 2.1.240;;
  auth) ;;
  *) cat >/dev/null; echo "$*" > ../args; echo x > one.lua; printf '%s\\n' '${JSON.stringify(result)}';;
esac\n`;
  const project = new Project({
    files: { '../bin/claude': claude },
    rules: [{ fault: 'quota' }],
    settings: { modelConfig: { fallbackModels: ['claude:opus'] } },
  });
  const { stdout } = await project.exits(0);
  expect(stdout).toContain('1k tokens · $0.25');
  expect(project.read('../args')).toMatch(/^-p --output-format stream-json .* --model opus/);
  expect(project.report()).toContain('claude · opus');
});

test('an agent program that goes missing during a run halts it without [!]', async () => {
  const project = withCustomAgent(`rm "$0"; ${WORKS}`, { tasks: '- [ ] Add one\n- [ ] Add two\n' });
  await project.exits(2);
  expect(project.marks()).toBe('x/');
  expect(project.halt().kind).toBe('AgentUnavailable');
});
