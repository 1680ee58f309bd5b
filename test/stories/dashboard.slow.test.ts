import { describe, expect, test } from 'vitest';
import { runnerOf } from '../rig/background.ts';
import { until } from '../rig/files.ts';
import { adds, blocks, CLI, go, Project, working } from '../rig/project.ts';
import { expectRestored } from '../rig/restored.ts';
import { Terminal } from '../rig/terminal.ts';

const TWO = '- [ ] Add one\n- [ ] Add two\n';

async function expectStraight(terminal) {
  const isStraight = () =>
    new Set(terminal.borders()).size === 1 && terminal.borders()[0].endsWith(`,${terminal.screen.cols - 1}`);
  await until(() => isStraight() && terminal.rows().at(-1).includes('q quit'), terminal.text);
}

describe.concurrent('the dashboard', () => {
  test.each([
    [80, 24, 120, 36],
    [120, 36, 44, 14],
  ])(
    'at %ix%i and then %ix%i is whole, reads the marker, and leaves a summary behind',
    async (cols, rows, ...resized) => {
      const tasks =
        '- [ ] Add one\n- [x] 添加登录页面和注册页面以及更多的功能和更多\n- [x] أضف صفحة e\u0301 🎉 \x1b]0;owned\x07\x1b[2J\n';
      const project = new Project({ tasks, rules: [blocks('one', { say: '中文 \u0301 words' })] });
      const terminal = new Terminal(project, [], { cols, rows, env: { CI: 'true' } });
      await working(project);
      await terminal.shows(/● Wrote one\.lua[\s\S]*attempt 1 of 1 · \w+ of 30m/);
      await expectStraight(terminal);
      expect(terminal.title).toBe('2/3 running · project · tasks.md · agy-runner');
      const { buffer } = terminal.screen;
      const row = terminal.rows().findIndex((text) => text.includes('● Wrote one'));
      expect(
        [...Array(cols).keys()]
          .map((at) => buffer.active.getLine(row).getCell(at))
          .find((cell) => cell.getChars() === '●')
          .getFgColor(),
      ).toBe(2);

      terminal.resize(...resized);
      await expectStraight(terminal);
      go(project);
      expect(await terminal.exit).toBe(0);
      expectRestored(terminal);
      expect(terminal.text()).toEqual(expect.stringContaining('✓ Completed'));
      expect(terminal.bells).toBe(1);
      expect(terminal.raw.includes('\x1b[2J')).toBe(false);
    },
  );

  test('skips to a halt that has released the lock, retries from it, and accepts on the operator’s word', async () => {
    const project = new Project({
      tasks: TWO,
      rules: [{ ...blocks('one'), times: 1 }, adds('one', { reply: 'TASK_FAILED: no' }), adds('two')],
    });
    const terminal = new Terminal(project);
    await working(project);
    terminal.type('sy');
    await terminal.shows('Halted: OperatorHalt');
    expect(project.marks()).toBe('! ');
    expect(project.report()).toEqual(expect.stringContaining('OperatorHalt'));
    expect(terminal.bells).toBe(1);
    await project.exits(0, 'clean');
    terminal.type('r');
    await terminal.shows('Halted: AgentReportedFailure');
    terminal.type('ay');
    expect(await terminal.exit).toBe(0);
    expect(project.marks()).toBe('xx');
    expect(project.flags()).toEqual(['operatorAccepted', 'noChecks']);
  });

  test('hands the keyboard to the agent, and ends a wait on r', async () => {
    const rules = [adds('one', { times: 1, steps: [{ ask: 'Which one?' }], fault: 'quota' }), adds('one')];
    const project = new Project({ rules, settings: { timeout: { idleSilenceTimeoutSeconds: 60 } } });
    const terminal = new Terminal(project);
    await terminal.shows(/Which one\?[\s\S]*type to agent/);
    terminal.type('iq');
    await terminal.shows('Your keys go to the agent');
    terminal.type('1');
    await terminal.shows(/Quota reached\. Resuming at \d\d:\d\d.*, in 2h2/);
    terminal.type('r');
    expect(await terminal.exit).toBe(0);
  });

  test.each([
    ['y', 'x'],
    ['n', 'xx'],
  ])('asks about an edited checklist while the session runs, and takes %s', async (key, marks) => {
    const project = new Project({
      tasks: TWO,
      rules: [blocks('one', { write: { 'tasks.md': '- [/] Add one\n' } }), adds('two')],
    });
    const terminal = new Terminal(project, ['--one-shot']);
    await terminal.shows(/"Add two" was removed[\s\S]*y accept the edit/);
    terminal.type(key);
    await until(() => project.events('checklist.decided').length > 0);
    go(project);
    expect(await terminal.exit).toBe(0);
    expect(project.marks()).toEqual(marks);
  });

  test('gives the terminal back on an exception in the runner, and holds back what else is written', async () => {
    const fault = "process.on('SIGUSR2', () => { console.error('stray words'); throw new Error('a fault'); });";
    const project = new Project({ rules: [blocks('one')], files: { '../fault.cjs': fault } });
    const terminal = new Terminal(project, [], { env: { NODE_OPTIONS: `--require ${project.path('../fault.cjs')}` } });
    await working(project);
    process.kill((await runnerOf(project)).pid, 'SIGUSR2');
    expect(await terminal.exit).toBe(2);
    expectRestored(terminal);
    expect(terminal.text()).toMatch(/stray words[\s\S]*Halted: Exception[\s\S]*a fault/);
  });

  test('gives the terminal back on an exception of its own, and the run goes on', async () => {
    const fault = "process.on('SIGUSR2', () => { throw new Error('a fault'); });";
    const project = new Project({ rules: [blocks('one')], files: { '../fault.cjs': fault } });
    const terminal = new Terminal(project, [], { env: { NODE_OPTIONS: `--require ${project.path('../fault.cjs')}` } });
    await working(project);
    terminal.child.kill('SIGUSR2');
    expect(await terminal.exit).toBe(2);
    expectRestored(terminal);
    expect(terminal.text()).toMatch(/goes on in the background[\s\S]*a fault/);
    go(project);
    await project.exits(0, 'status', '--wait');
  });

  test('gives the terminal back on Ctrl+Z, takes it again on fg, and stops on Ctrl+C', async () => {
    const project = new Project({ rules: [blocks('one')] });
    project.install('agy-runner', [process.execPath, CLI]);
    const shell = new Terminal(project, [], { program: ['bash', '--norc'] });
    shell.type('agy-runner\r');
    await shell.shows('● Wrote one.lua');
    shell.type('\x1a');
    await shell.shows('Stopped');
    expect(shell.isAlternate).toBe(false);
    shell.type('fg; exit $?\r');
    await shell.shows('● Wrote one.lua');
    shell.type('\x03');
    expect(await shell.exit).toBe(130);
  });

  test('attaches to a run that is live, then dead, and resumes it', async () => {
    const project = new Project({ rules: [blocks('one')] });
    const { child } = project.start();
    await working(project);
    const terminal = new Terminal(project, ['attach'], { cols: 100 });
    await terminal.shows(/● Wrote one\.lua[\s\S]*\[Agent\][\s\S]*p pause/);
    child.kill('SIGKILL');
    await terminal.shows('Interrupted: its runner is gone');
    go(project);
    terminal.type('r');
    await terminal.shows(/✓ Add one[\s\S]*✓ Completed/);
    terminal.type('q');
    expect(await terminal.exit).toBe(0);
    expectRestored(terminal);
  });
});
