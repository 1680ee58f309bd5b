import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { AS_PERSON, attached, hangUp, runnerOf, untilGone } from '../rig/background.ts';
import { linesOf, REPOSITORY, until } from '../rig/files.ts';
import { GOAL, PLAN, planning, USUAL_PLAYS } from '../rig/planning.ts';
import { ASKS, playing, WAITS } from '../rig/playing.ts';
import { adds, blocks, CLI, go, isAlive, Project, working } from '../rig/project.ts';
import { expectRestored } from '../rig/restored.ts';
import { Terminal } from '../rig/terminal.ts';

const FAILS = 'echo "n = 0" > wrong.lua; echo "TASK_FAILED: no"; exit';
const NOTIFIES = { notify: { command: 'cat >> ../told' } };
const told = (project) => linesOf(project.path('../told')).map((line) => JSON.parse(line).type);

describe.concurrent('--detach', () => {
  test.each([
    ['an agent that is signed out', { script: { signedOut: true } }, [], /sign/i],
    ['a checklist that is not there', {}, ['-t', 'none.md'], /none\.md was not found/],
    [
      'a test command that cannot be started',
      { rules: [adds('one')] },
      ['--test', 'no-such-program'],
      /no-such-program/,
    ],
  ])('gives the reason and exits 1 for %s', async (_, contents, args, reason) => {
    const project = new Project(contents);
    expect((await project.exits(1, '-d', ...args)).stderr).toMatch(reason);
    expect(await project.leftovers()).toEqual([]);
  });

  test('gives the code of a run that ends before any session, and status --wait gives it again', async () => {
    const project = playing({ tasks: '- [!] 1. Add one\n' });
    expect((await project.exits(2, '-d')).stdout).toContain('BlockedByFailedTask');
    await project.exits(2, 'status', '--wait');
  });

  test('prints only JSON with --json, and status --wait gives the code of a stop', async () => {
    const project = playing({ plays: { 1: WAITS } });
    const events = (await project.exits(0, '-d', '--json')).stdout.trim().split('\n').map(JSON.parse);
    expect(events[0]).toMatchObject({ type: 'run.started', runId: project.runs()[0] });
    expect(events.at(-1).type).toBe('session.started');
    const waiting = project.start(['status', '--wait', '--json']);
    await project.exits(0, 'stop');
    const { code, stdout } = await waiting.done;
    expect([code, JSON.parse(stdout).state]).toEqual([130, 'stopped']);
  });

  test('with --goal --yes, one runner writes the plan and carries it out, and status --wait follows it', async () => {
    const project = planning({ plays: { requirements: `wait_for_go; ${USUAL_PLAYS.requirements}` } });
    await project.exits(0, '-d', '--goal', GOAL, '--yes');
    const terminal = await attached(project, 'Planning');
    const waiting = new Terminal(project, ['status', '--wait']);
    await until(() => project.read(`.antigravity/runs/${project.runs()[0]}/run.log`).includes('follower'));
    go(project);
    await terminal.shows(/Add French[\s\S]*✓ Completed/);
    expect(await waiting.exit).toBe(0);
    expect(waiting.text()).toContain(project.runs()[1]);
    expect(project.marks(PLAN)).toBe('xx');
  });
});

describe.concurrent('leaving a run', () => {
  test('b leaves it running, and q only leaves a dashboard that has attached', async () => {
    const project = playing({ plays: { 1: WAITS } });
    const first = new Terminal(project);
    await first.shows('b background');
    await working(project);
    first.type('b');
    expect(await first.exit).toBe(0);
    expectRestored(first);
    expect(first.text()).toMatch(/goes on in the background[\s\S]*agy-runner attach/);

    for (const key of ['q', '\x03']) {
      const second = await attached(project, 'p pause');
      second.type(key);
      expect(await second.exit).toBe(0);
    }
    go(project);
    await project.exits(0, 'status', '--wait');
    expect([project.marks(), project.events('run.launched').length]).toEqual(['xx', 1]);
  });

  test('a start that is refused after its terminal has closed is explained by status, until the next start', async () => {
    const project = playing();
    const check = 'touch ../working; until test -f ../go; do sleep 0.05; done; no-such-program';
    const terminal = new Terminal(project, ['--test', check]);
    await working(project);
    await hangUp(terminal);
    const waiting = project.start(['status', '--wait']);
    go(project);
    expect(await waiting.done).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/could not start[\s\S]*no-such-program/),
    });
    for (const command of ['attach', 'status']) {
      const { stderr } = await project.exits(1, command);
      expect(stderr).toContain('no-such-program');
      expect(stderr).not.toContain('There are no runs');
    }
    await project.exits(0);
    expect((await project.exits(0, 'status', '--wait')).stderr).toBe('');
  });

  test('the screen of a refused start offers no retry while its runner is still there', async () => {
    const project = playing({ settings: { notify: { command: 'until test -f ../go; do sleep 0.05; done' } } });
    const terminal = new Terminal(project, ['--test', 'no-such-program']);
    await terminal.shows(/Halted: CannotStart at.*\n Leaving as soon as/);
    expect(terminal.text()).not.toContain('r retry');
    go(project);
    await terminal.shows('name another command');
  });

  test('a refused start is explained by status also if the person saw it, and not by the run before', async () => {
    const project = playing();
    await project.exits(0);
    project.write({ 'tasks.md': '- [ ] 3. Add more\n' });
    await project.exits(1, '--detach', '--test', 'no-such-program');
    expect((await project.exits(0, 'status')).stderr).toMatch(/could not start[\s\S]*no-such-program/);
  });

  test('a run on a pipe stops at a hang-up, and one whose output goes to a file does not', async () => {
    const project = playing({ plays: { 1: WAITS } });
    const { child, done } = project.start();
    await working(project);
    child.kill('SIGHUP');
    expect((await done).code).toBe(130);

    const pid = Number(project.shell(`'${process.execPath}' '${CLI}' > ../out 2>&1 & echo $!`));
    await until(() => project.events('session.started').length === 2);
    process.kill(pid, 'SIGHUP');
    await project.exits(0, 'hint', 'It still listens.');
    go(project);
    await project.exits(0, 'status', '--wait');
  });

  test('a question with nobody attached waits and notifies, and so does an edit of the checklist', async () => {
    const drops = 'sed -i /two/d tasks.md; echo "n = 1" > one.lua';
    const project = playing({ plays: { 1.1: ASKS, 1.2: drops }, settings: NOTIFIES });
    await project.exits(0, '-d');
    await until(() => told(project).length === 1);
    await until(async () => (await project.status()).state === 'waiting');
    await project.exits(0, 'answer', 'Tabs.');
    await until(() => told(project).length === 2);
    expect(told(project)).toEqual(['task.asked', 'checklist.questioned']);
    expect((await project.exits(0, 'status')).stdout).toContain('waits for your decision: agy-runner attach');
    const terminal = await attached(project, 'y accept the edit');
    terminal.type('n');
    await terminal.shows('✓ Completed');
    expect(project.marks()).toBe('xx');
  });

  test('a halt ends the process, and attach retries with the flags that the run had, and then accepts', async () => {
    const project = playing({
      tasks: null,
      files: { 'plan.md': '- [ ] 1. Add one\n- [ ] 2. Add two\n' },
      plays: { 1: `wait_for_go; ${FAILS}` },
    });
    await project.exits(0, '-d', '-t', 'plan.md', '--max-tasks', '1', '--test', 'echo ran >> ../checked');
    const runner = await runnerOf(project);
    go(project);
    await project.exits(2, 'status', '--wait');
    await untilGone(runner);

    const terminal = await attached(
      project,
      /Since it began.*1 attempt failed, the run halted[\s\S]*r retry +a accept/,
    );
    terminal.type('r');
    await until(() => project.events('run.ended').length === 2);
    await terminal.shows(/│ 2 .*AgentReportedFailure[\s\S]*a accept/);
    terminal.type('ay');
    await terminal.shows('✓ Completed');
    expect([project.marks('plan.md'), project.turns()]).toEqual(['x ', '1 classify 1']);
    expect(project.flags()).toContain('operatorAccepted');
    expect(project.events('run.launched').map(({ command }) => command)).toEqual(
      Array(3).fill(expect.stringContaining('--max-tasks 1')),
    );
  });

  test('attach answers the question that a run without a dashboard has halted on', async () => {
    const project = playing({ plays: { 1.1: ASKS } });
    await project.exits(2);
    const terminal = await attached(project, 'a answer');
    terminal.type('aSpaces.\r');
    await terminal.shows('✓ Completed');
    expect(project.prompt('1.2')).toContain('Spaces.');
  });

  test('attach says why a run cannot go on, and stays', async () => {
    const project = playing({ plays: { 1: FAILS } });
    await project.exits(2);
    const terminal = await attached(project, 'r retry');
    const settings = project.read('agy-runner.json');
    project.write({ 'agy-runner.json': '{"jobs": "many"}' });
    terminal.type('r');
    await terminal.shows(/jobs[\s\S]*r retry/);
    project.write({ 'agy-runner.json': settings });
    const flags = readdirSync(project.runFolder()).find((name) => name.startsWith('flags-'));
    writeFileSync(join(project.runFolder(), flags), '{"allow": ["test-changes"]}');
    terminal.type('r');
    await terminal.shows('flags cannot be read');
    expect(project.events('run.launched')).toHaveLength(1);
  });

  test("attach shows the agent's live pane and types to it, and a killed client lets go of the keyboard", async () => {
    const rules = [blocks('one', { waitFor: '../watched' }, { ask: 'Which one?' })];
    const project = new Project({ rules, settings: { timeout: { idleSilenceTimeoutSeconds: 60 } } });
    await project.exits(0, '-d');
    const [first, second] = await Promise.all(
      [1, 2].map(() => attached(project, /● Wrote one\.lua[\s\S]*type to agent/, { cols: 120 })),
    );
    project.write({ '../watched': '' });
    await first.shows('Which one?');
    first.type('i');
    await first.shows('Your keys go to the agent');
    first.child.kill('SIGKILL');
    await second.shows('Which one?');
    second.type('i1');
    await working(project);
    go(project);
    await second.shows('✓ Completed');
  });
});

describe.concurrent('a client', () => {
  test('that is suspended in a flood does not hold the run up, and catches up afterwards', async () => {
    const tasks = Array.from({ length: 30 }, (_, index) => `- [ ] ${index + 1}. Add part ${index + 1}\n`).join('');
    const floods =
      'echo begun; wait_for_go; for i in $(seq 40); do seq -f "%0900g" $i 400; sleep 0.05; done; echo "n = 1" > one.lua';
    const project = playing({ tasks, plays: { 1: floods } });
    const terminal = new Terminal(project);
    await terminal.shows('begun');
    terminal.child.kill('SIGSTOP');
    go(project);
    await project.exits(0, 'status', '--wait');
    terminal.child.kill('SIGCONT');
    expect(await terminal.exit).toBe(0);
    expect(terminal.text()).toContain('30 of 30 tasks finished');
  });

  test('that talks nonsense is dropped, and one of another version can only watch and stop', async () => {
    const project = playing({ plays: { 1: `echo at-work; ${WAITS}` } });
    await project.exits(0, '-d');
    const { socket } = await runnerOf(project);
    for (const nonsense of ['{"type":"command","command":{"type":"tick"}}\n', 'not json\n', `${'x'.repeat(2e6)}\n`]) {
      const client = connect(socket).on('error', () => {});
      client.resume().write(nonsense);
      await new Promise((closed) => client.on('close', closed));
    }
    const unintroduced = connect(socket);
    unintroduced.end('{"type":"interrupt"}\n{"type":"command","command":{"type":"stop"},"receipt":"1"}\n');
    await once(unintroduced.resume(), 'close');

    const other = project.path('../other');
    cpSync(join(REPOSITORY, 'dist'), join(other, 'dist'), {
      recursive: true,
      filter: (path) => !/grammars|\.map$/.test(path),
    });
    project.write({ '../other/package.json': '{"type": "module"}' });
    project.shell(`sed -i 's/, format /, later format /' ../other/dist/chunks/*.js`);
    const cli = join(other, 'dist/cli.js');
    const terminal = new Terminal(project, ['attach'], { program: [process.execPath, cli], cols: 120 });
    await terminal.shows(/read-only[\s\S]*another version of agy-runner[\s\S]*at-work/);
    expect((await project.start(['hint', 'Lost.'], { cli }).done).stderr).toContain('with the version of agy-runner');
    expect((await project.status()).state).toBe('running');
    expect((await project.start(['stop'], { cli }).done).code).toBe(0);
    await terminal.shows('■ Stopped');
  });

  test("that belongs to a session or a check is not taken for the person, and the user's notify command is", async () => {
    const speaks = (who) => `${AS_PERSON} hint "from ${who}" 2>> ../refused; ${AS_PERSON} stop 2>> ../refused`;
    const project = playing({
      tasks: '- [ ] 1. Add one\n',
      plays: { 1.1: `${speaks('agent')}; env -i PATH="$PATH" ${AS_PERSON} pause 2>> ../refused; ${ASKS}` },
      settings: { notify: { command: `grep -q task.asked && ${AS_PERSON} answer "From the script." || true` } },
    });
    await project.exits(0, '-d', '--test', `${speaks('check')}; true`);
    await project.exits(0, 'status', '--wait');
    expect(project.events('command.accepted')).toMatchObject([{ command: { type: 'answer' }, source: 'shell' }]);
    expect(new Set(project.events('command.rejected').map(({ source }) => source))).toEqual(new Set(['stranger']));
    expect(linesOf(project.path('../refused'))).toHaveLength(7);
    expect(project.prompt('1.2')).not.toContain('from agent');
    expect(project.report()).toMatch(/## Commands from other processes[\s\S]*refused: .*from agent/);
  });
});

describe.concurrent('the socket', () => {
  test("is the user's alone, and goes with the agent when the runner is killed", async () => {
    const project = new Project({ rules: [blocks('one')], folder: 'long-name-'.repeat(15) });
    const terminal = new Terminal(project, ['--one-shot']);
    await until(() => project.exists('../working'));
    const runner = await runnerOf(project);
    expect([runner.socket, dirname(runner.socket)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
    process.kill(runner.pid, 'SIGKILL');
    expect(await terminal.exit).toBe(2);
    expect(terminal.text()).toContain('The runner was killed');
    await project.watchdogDone();
    await untilGone(runner);
    expect(await project.leftovers()).toEqual([]);
    expect(readdirSync(project.home).filter((name) => name.startsWith('agy-runner-session'))).toEqual([]);
    await project.exits(2, 'status', '--wait');
  });

  test('that a runner and its watchdog have both left behind is removed by the next runner', async () => {
    const project = playing({ plays: { 1.1: WAITS } });
    await project.exits(0, '-d');
    const { pid, watchdog, socket } = await runnerOf(project);
    for (const each of [watchdog.pid, pid]) process.kill(each, 'SIGKILL');
    await until(async () => !(await isAlive(pid)));
    utimesSync(socket, 0, 0);
    await project.exits(0);
    await untilGone({ pid, socket });
  });

  test('is not put in a folder that others can open, and a run in the foreground does without', async () => {
    const project = playing();
    mkdirSync(join(project.home, `agy-runner-${process.getuid()}`), { mode: 0o755 });
    expect((await project.exits(1, '-d')).stderr).toContain('not a folder that only you can open');
    await project.exits(0);
    expect(project.notices()).toContain('No other command can steer this run');
  });

  test('cannot be seen from the sandbox, where evidence can still be left', async () => {
    const looks = 'echo "$HOME"/agy-runner-[0-9]*/* /tmp/agy-runner-[0-9]*/* > "$AGY_RUNNER_EVIDENCE/seen.txt"';
    const project = new Project({
      git: true,
      rules: [{ steps: [{ run: looks }, ...adds('one').steps] }],
    }).offerSandbox();
    await project.exits(0, '--one-shot', '--sandbox');
    const [{ file }] = project.events('session.showed')[0].evidence;
    expect(project.read(`.antigravity/runs/${project.runs()[0]}/${file}`)).toMatch(/^\S+\* \S+\*\n$/);
  });
});

describe.concurrent('a review', () => {
  test('of a live run keeps its comments until they are sent, and the screen stays for what they changed', async () => {
    const project = playing({ plays: { 2: WAITS, 3: 'echo "n = 33" > part1.lua' } });
    const terminal = new Terminal(project, [], { cols: 100 });
    await working(project);
    await terminal.shows('p pause');
    terminal.type('3');
    await terminal.shows(/part1\.lua[\s\S]*c comment/);
    terminal.type('cMake it 33.\r');
    await terminal.shows(/1 comment to send[\s\S]*│ Make it 33\./);
    expect((await project.exits(0, 'status')).stdout).toContain('1 comment on the diff is not sent yet');
    const other = await attached(project, '1 comment to send');
    terminal.type('vy');
    await until(() => !other.text().includes('comment to send'));
    go(project);
    await terminal.shows(/\[Diff\][\s\S]*-n = '1\.1'[\s\S]*\+n = 33[\s\S]*✓ Completed/);
    expect(terminal.text()).not.toContain('slow.lua');
    expect(project.prompt('3.1')).toContain("1. part1.lua:1 (in the diff of task 1)\n> n = '1.1'\nMake it 33.");
    terminal.type('m');
    await terminal.shows('nothing to merge');
    terminal.type('q');
    expect(await terminal.exit).toBe(0);
  });

  test('whose comments were not sent keeps its run from clean, and revise sends them', async () => {
    const project = playing();
    await project.exits(0);
    const terminal = await attached(project, '3 diff');
    terminal.type('3]cWhy two?\r');
    await terminal.shows('1 comment to send');
    await hangUp(terminal);
    expect((await project.exits(0, 'clean')).stdout).toContain('comments that were not sent');
    await project.exits(0, 'revise');
    expect(project.prompt('3.1')).toContain('part2.lua:1');
    await project.exits(1, 'revise');
  });

  test('of a halted run is dealt with first, and leaves it halted, with retry and accept', async () => {
    const tasks = '- [ ] 1. Add one\n- [ ] 2. Add two\n- [ ] 3. Add three\n';
    const project = playing({ tasks, plays: { 2: FAILS }, settings: NOTIFIES });
    await project.exits(2);
    const terminal = await attached(project, 'a accept');
    terminal.type('3[cShorter.\r');
    await terminal.shows('1 comment to send');
    terminal.type('vy');
    await until(() => project.events('run.ended').length === 3);
    await project.exits(2, 'status', '--wait');
    await terminal.shows(/Halted: BlockedByFailedTask[\s\S]*r retry +a accept/);
    expect([project.marks(), told(project)]).toEqual(['x! x', ['run.ended', 'run.ended']]);
    expect(project.report()).toMatch(/The comments were:[\s\S]*Shorter\./);
    terminal.type('3');
    await terminal.shows(/│ 1\. part1\.lua:1 .*[\s\S]*Shorter\.[\s\S]*part4\.lua/);
    terminal.type('ay');
    await terminal.shows('✓ Completed');
    expect(project.marks()).toBe('xxxx');
  });

  test('of a merged run starts a new one, and leaves the old one finished', async () => {
    const project = playing();
    await project.exits(0, '--worktree');
    await project.exits(0, 'merge');
    const terminal = await attached(project, /Since it began.*2 tasks ticked[\s\S]*the work is merged/);
    terminal.type('3cShorter.\r');
    await terminal.shows('1 comment to send');
    terminal.type('v');
    await terminal.shows('as the task of a new run?');
    terminal.type('y');
    await terminal.shows(/part3\.lua[\s\S]*✓ Completed[\s\S]*m merge/);
    expect(JSON.parse((await project.exits(0, 'status', '1', '--json')).stdout).tasks).toHaveLength(2);
  });

  test('of a finished run can have a task redone', async () => {
    const project = playing();
    await project.exits(0, '--worktree');
    const terminal = await attached(project, '3 diff');
    terminal.type('3dAgain.\r');
    await until(() => project.events('run.ended').length === 2);
    expect(project.turns()).toBe('1 2 1');
    expect(project.prompt('1.2')).toContain('Again.');
  });
});
