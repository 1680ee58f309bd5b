import { setTimeout as sleep } from 'node:timers/promises';
import { runnerOf } from '../test/rig/background.ts';
import { Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';
import { checklist, idleShares, megabytes, ms, ofCore, percentile, report } from './measure.ts';

async function withDashboard(tasks, steps, use) {
  const project = new Project({
    tasks: checklist(tasks),
    rules: [{ steps: [{ say: 'At work.' }, ...steps, { waitFor: 'never' }] }],
  });
  const terminal = new Terminal(project, [], { cols: 120, rows: 36 });
  await terminal.shows(/At work\.|again and again/);
  await use(terminal, terminal.child.pid, (await runnerOf(project)).pid);
  await project.exits(0, 'stop');
  await terminal.exit;
}

/** From a key to the frame that shows the selection on another task. */
function step(terminal, from, by) {
  const wanted = `›T${String(from + by).padStart(5, '0')}`;
  terminal.raw = '';
  const started = performance.now();
  terminal.type(by > 0 ? 'j' : 'k');
  return new Promise((answered) => {
    const listener = terminal.child.onData(() => {
      if (!terminal.raw.includes(wanted)) return;
      listener.dispose();
      answered(performance.now() - started);
    });
  });
}

export const idle = () =>
  withDashboard(20, [], async (terminal, dashboard, runner) => {
    const [ofDashboard, ofRunner] = await idleShares(dashboard, runner);
    const isTurning = /⊶/.test(terminal.raw) && /⊷/.test(terminal.raw);
    const both = ofDashboard + ofRunner;
    report(
      'A run and its dashboard: CPU while the agent is silent',
      ofCore(both),
      `the run ${ofCore(ofRunner)}`,
      '4%',
      both < 4 && isTurning,
    );
    terminal.type('b');
    await terminal.exit;
    const [alone] = await idleShares(runner);
    report('The run with no client', ofCore(alone), '', '1%', alone < 1);
  });

export const keys = () =>
  withDashboard(10_000, [{ floodBytes: 1e11 }], async (terminal) => {
    const times = [];
    let clears = 0;
    // Every other key goes back to the flooded task.
    for (let count = 0; count < 300; count++) {
      times.push(await step(terminal, 1 + (count % 2), count % 2 ? -1 : 1));
      await sleep(20 + (count % 7) * 9);
      clears += terminal.raw.match(/\x1b\[[23]J|\x1bc/g)?.length ?? 0;
    }
    const p95 = percentile(times, 0.95);
    report(
      'Dashboard: key to frame in a flood, 10,000 tasks, p95',
      ms(p95),
      `median ${ms(percentile(times, 0.5))}`,
      '50 ms',
      p95 < 50,
    );
    report('Dashboard: full-screen clears in those frames', clears, '', 0, clears === 0);
  });

export const frames = () =>
  withDashboard(20_001, [], async (terminal, pid) => {
    const samples = [];
    for (let frame = 1; frame <= 20_000; frame++) {
      await step(terminal, frame, 1);
      if (frame % 50 === 0) samples.push(megabytes(pid, 'VmRSS'));
    }
    const [early, late] = [samples.slice(40, 80), samples.slice(-40)].map((some) => Math.round(percentile(some, 0.5)));
    report('Dashboard: memory at 20,000 frames', `${late} MB`, `at 3,000, ${early} MB`, 'flat', late <= early * 1.1);
  });
