import { describe, expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { branchOf, independent } from '../rig/lanes.ts';
import { killInLanes } from '../rig/night-in-lanes.ts';
import { playing } from '../rig/playing.ts';
import { Project } from '../rig/project.ts';
import { Terminal } from '../rig/terminal.ts';

const tasks = independent('one', 'two', 'three');

describe.concurrent('--jobs', () => {
  test('is refused outside git and outside its range, and the preview says what it would gain', async () => {
    const plain = new Project({ tasks: '- [ ] Add one\n- [ ] Add two\n' });
    expect((await plain.exits(1, '-j', '2')).stderr).toContain('--jobs needs a git repository');
    for (const count of ['0', '17', 'x']) expect((await plain.exits(1, '-j', count)).stderr).toContain('from 1 to 16');
    expect((await plain.exits(0, '-j', '2', '--dry-run')).stdout).toContain('--jobs 2 gains nothing');
    expect((await playing({ tasks }).exits(0, '-j', '2', '--dry-run')).stdout).toMatch(
      /First: 1, 2,? (and )?3\n.*longest chain has 1 task/,
    );
  });

  test('plain lines name their task, and git in a lane shows only that task', async () => {
    const play =
      'echo "lane $AGY_RUNNER_LANE has $(git status --short | grep -c lua) changed"; echo x=1 > "part$who.lua"';
    const project = playing({ tasks: `${tasks}- [ ] 4. Add four\n`, plays: { 1: play, 2: play, 4: play } });
    const { stdout } = await project.exits(0, '-j', '3', '--verbose');
    expect(stdout).toContain('[task 2] lane 2 has 0 changed');
    expect(stdout).toContain('[task 4] lane 1 has 0 changed');
    expect(stdout).toMatch(/\[task 3\] +✓ ticked/);
  });

  test('the dashboard shows each lane and the queue at 80x24, and the agent of the chosen task', async () => {
    const play = 'echo "I am $who"; echo x=1 > "part$who.lua"; wait_for_go';
    const check = 'test $AGY_RUNNER_LANE = 0 || until test -f "$HOME/pass"; do sleep 0.05; done';
    const project = playing({
      tasks,
      plays: { 1: play, 2: play, 3: play },
      settings: { build: { commands: [{ name: 'test', command: check }] } },
    });
    const terminal = new Terminal(project, ['-j', '3']);
    await terminal.shows(
      /I am 1[\s\S]*Lane 1 +1. Add one +Agent .*quiet.*\n Lane 2 .*Agent.*\n Lane 3 .*Agent.*\n Integrator: idle/,
    );
    terminal.type('\x1b[B');
    await terminal.shows('I am 2');
    project.write({ '../go': '' });
    await terminal.shows(/Queued[\s\S]*Integrator: checking task \d; then \d, \d/);
    project.write({ '../pass': '' });
    await until(() => project.events('run.ended').length === 1);
    terminal.type('q');
    expect(await terminal.exit).toBe(0);
    expect(branchOf(project).marks()).toBe('xxx');
  });

  test('a run on three lanes is killed again and again, and every commit passes', async () => {
    const { kills, faults } = await killInLanes(1, 10);
    expect(faults).toEqual([]);
    expect(kills.length).toBeGreaterThan(2);
  }, 240_000);
});
