import { describe, expect, test } from 'vitest';
import { crashing, writesOf } from '../rig/crashing.ts';
import { Project } from '../rig/project.ts';

// A shell agent starts faster than the simulator, and this test starts it hundreds of times. It gets its first attempt
// wrong, and meets a limit in its second until the runner has logged one.
const AGENT = `#!/bin/sh
if ! grep -q 'previous attempt failed' "$1"; then echo wrong > one.lua
elif ! grep -q '"limited"' .antigravity/runs/*/events.jsonl; then echo 'error: rate limit exceeded' >&2; exit 1
else echo right > one.lua
fi
echo TASK_COMPLETED
`;

const night = () =>
  new Project({
    tasks: '- [ ] 1. Group\n  - [ ] 1.1 Add one\n',
    files: { '../agent': AGENT },
    settings: {
      retry: { maxRetries: 1 },
      limits: { pauseSeconds: 0.02 },
      terminal: { agent: 'custom', agentCommand: '../agent', oneShotArguments: ['{promptFile}'] },
      build: { commands: [{ name: 'test', command: '! grep -s wrong one.lua' }] },
    },
  });

const endOf = (project) => ({
  checklist: project.read('tasks.md'),
  work: project.read('one.lua'),
  failures: project.failures(),
  sessions: project.events('session.ended').map(({ end }) => end.kind),
  completed: project.events('task.completed').length,
});

const reference = night();
const writes = await writesOf(reference);

describe.concurrent('killed around any durable write, a resumed run reaches the same end', () => {
  test('the run has a retry, a wait and a tick', () => {
    expect(endOf(reference)).toEqual({
      checklist: '- [x] 1. Group\n  - [x] 1.1 Add one\n',
      work: 'right\n',
      failures: ['TestsFailed'],
      sessions: ['replied', 'limited', 'replied'],
      completed: 1,
    });
    expect(writes).toEqual(expect.arrayContaining(['wait.started', 'task.verified', 'tasks.md']));
  });

  // After the last write there is nothing left to resume.
  const points = writes
    .flatMap((what, index) => ['before', 'after'].map((when) => [`${when} ${index + 1}`, what]))
    .slice(0, -1);
  test.each(points)('%s (%s)', async (at) => {
    const project = night();
    expect((await crashing(project, at)).signal).toBe('SIGKILL');
    await project.exits(0);
    expect(endOf(project)).toEqual(endOf(reference));
  });
});
