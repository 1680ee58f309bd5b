import { describe, expect, test } from 'vitest';
import { adds, blocks, go, Project, working } from '../rig/project.ts';
import { expectRestored } from '../rig/restored.ts';
import { Terminal } from '../rig/terminal.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';

describe.concurrent('the dashboard', () => {
  test('starts from the preview, pauses, takes edits while paused, and stops on q', async () => {
    const project = new Project({ tasks: TWO, rules: [blocks('one'), adds('two')] });
    const terminal = new Terminal(project, ['--dry-run'], { env: { NO_COLOR: '1' } });
    await terminal.shows(/○›Add one +next[\s\S]*enter start/);
    terminal.type('j');
    await terminal.shows(/\[Prompt\][\s\S]*It is on line 2|line 2 of/);
    expect(project.exists('.antigravity')).toBe(false);
    terminal.type('\r');
    await working(project);
    terminal.type('\x1b[200~qysy\x1b[201~p');
    await terminal.shows('Will pause');
    go(project);
    await terminal.shows('Paused for');
    project.write({ 'tasks.md': '- [x] Add one\n- [ ] Add one more\n' });
    project.script([{ steps: [{ waitFor: 'never' }] }]);
    terminal.type('p');
    await terminal.shows(/◐›Add one more/);
    terminal.type('q');
    await terminal.shows('Stop the run?');
    terminal.type('y');
    expect(await terminal.exit).toBe(130);
    expect(project.marks()).toBe('x/');
    expect(/\x1b\[3\dm/.test(terminal.raw)).toBe(false);
    expectRestored(terminal);
  });

  test('streams a check live, and gives the terminal back on a signal', async () => {
    const terminal = new Terminal(new Project({}), ['--test', 'echo compiling-now; sleep 300']);
    await terminal.shows(/^│.*│ compiling-now[\s\S]*Baseline/m);
    for (const step of ['⊷', '⊶']) await terminal.shows(` ${step} `);
    terminal.child.kill('SIGTERM');
    expect(await terminal.exit).toBe(130);
    expectRestored(terminal);
  });

  test('falls back to plain lines on a dumb terminal', async () => {
    const terminal = new Terminal(new Project({ rules: [adds('one')] }), ['--one-shot'], { env: { TERM: 'dumb' } });
    expect(await terminal.exit).toBe(0);
    expect(terminal.raw.includes('\x1b')).toBe(false);
    expect(terminal.raw).toEqual(expect.stringContaining('✓ ticked'));
  });
});
