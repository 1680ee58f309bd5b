import { expect, test } from 'vitest';
import { PROMPT, runSession } from '../../rig/agent-session.ts';
import { adds, Project } from '../../rig/project.ts';

test('an agent that has not asked for bracketed paste gets one line that names the file of the prompt', async () => {
  const project = new Project({
    rules: [adds('one')],
    script: { screen: { bracketedPaste: false } },
    settings: { terminal: { executionMode: 'interactive' } },
  });
  const { outcome } = await runSession(project);
  expect(outcome).toEqual({ kind: 'replied', reply: 'The task is done.\n\nTASK_COMPLETED' });
  const [{ prompt }, ...others] = project.sessions();
  const [typed, ...read] = prompt.split('\n');
  expect(typed).toContain(`Your instructions are in the file ${project.path('../session/prompt.md')}.`);
  expect(read.join('\n')).toBe(PROMPT);
  expect(others).toEqual([]);
});
