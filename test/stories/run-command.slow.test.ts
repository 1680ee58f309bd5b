import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { adds, Project } from '../rig/project.ts';

describe('what is printed', () => {
  const newProject = () => new Project({ rules: [adds('one')] });

  test('-q prints only the summary', async () => {
    expect((await newProject().exits(0, '-q', '--one-shot')).stdout).toMatch(/^Read first/);
  });

  test("-v prints the agent's and the checks' output, and the task has a diagnostic log", async () => {
    const project = newProject();
    const { stdout } = await project.exits(0, '-v', '--test', 'echo from-the-check');
    expect(stdout).toMatch(/● Wrote one\.lua[\s\S]*^from-the-check/m);
    const lines = readFileSync(join(project.runFolder(), 'tasks/001-line-1/task.log'), 'utf8').split('\n');
    expect(JSON.parse(lines[0])).toMatchObject({ level: 30, msg: 'task.opened' });
  });
});

test('the checklist and the settings may lie outside the workspace, and keep their bytes', async () => {
  const source = '\ufeff# List\r\n\r\n* [ ] Add one (Reason: mine)  \r\n';
  const project = new Project({
    tasks: null,
    settings: null,
    rules: [adds('one')],
    files: { '../plans/list.md': source, '../plans/s.yaml': 'workspacePath: ../project\nphases: { review: false }\n' },
  });
  const { done } = project.start(['-c', 'plans/s.yaml', '-t', 'plans/list.md', '--one-shot'], { cwd: project.home });
  expect((await done).code).toBe(0);
  expect(project.read('../plans/list.md')).toBe(source.replace('[ ]', '[x]'));
  expect(project.exists('one.lua')).toBe(true);
});

describe('notify.command', () => {
  test('gets the last event once the report is there, and its failure changes nothing', async () => {
    const project = new Project({
      rules: [adds('one')],
      settings: { notify: { command: 'cat > ../event; cp .antigravity/runs/*/report.md ..; exit 9' } },
    });
    const { stderr } = await project.exits(0, '--one-shot');
    expect(JSON.parse(project.read('../event'))).toMatchObject({ type: 'run.ended', outcome: 'completed' });
    expect(project.exists('../report.md')).toBe(true);
    expect(stderr).toContain('notify.command failed: exited 9');
  });

  test('hears of a long wait, which status shows and Ctrl+C ends', async () => {
    const project = new Project({
      rules: [{ fault: 'quota' }],
      settings: { notify: { command: 'cat >> ../heard; touch ../notified' } },
    });
    const { child, done } = project.start(['--one-shot']);
    await until(() => project.exists('../notified'));
    expect((await project.status()).state).toBe('waiting');
    child.kill('SIGINT');
    expect((await done).code).toBe(130);
    expect(JSON.parse(project.read('../heard')).type).toBe('wait.started');
  });
});
