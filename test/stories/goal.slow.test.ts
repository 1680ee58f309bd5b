import { describe, expect, test } from 'vitest';
import { crashAt, TRAP } from '../rig/crashing.ts';
import { until } from '../rig/files.ts';
import { describeKillAtEach } from '../rig/kill-at-each.ts';
import { independent } from '../rig/lanes.ts';
import {
  APPROVES,
  FOLDER,
  GOAL,
  PLAN,
  planning,
  REQUIREMENTS,
  rejects,
  TASKS,
  USUAL_PLAYS,
  writes,
} from '../rig/planning.ts';
import { playing } from '../rig/playing.ts';
import { go, working } from '../rig/project.ts';
import { committed, TOKEN } from '../rig/shell-project.ts';
import { Terminal } from '../rig/terminal.ts';

const UNATTENDED = ['--goal', GOAL, '--yes'];
const PLANNED = 'requirements research checklist gate';
const ADDS_THIRD = `${writes('- [ ] 3. Add accents (R2)\n')}\necho 'R2: not met'; ${rejects('no accents')}`;
const withOption = (option) => TASKS.replace('(R1)', `(R1) <!-- runner ${option} -->`);

describe.concurrent('planning', () => {
  test('the gate sends work back to the checklist, or to the phase that it names', async () => {
    const project = planning({
      plays: { 'gate.1': rejects('task 2 is vague'), 'gate.2': rejects('research: wrong paths') },
    });
    await project.exits(0, 'plan', GOAL);
    expect(project.turns()).toBe(`${PLANNED} checklist gate research checklist gate`);
    expect(project.prompt('checklist.2')).toContain('task 2 is vague');
    expect(project.prompt('research.2')).toContain('wrong paths');
    expect(project.prompt('gate.3')).toMatch(/task 2 is vague[\s\S]*wrong paths/);
  });

  test('a gate that is never content halts with the documents kept, and the same command goes on', async () => {
    const project = planning({
      plays: { 'gate.1': rejects('no'), 'gate.2': rejects('still no') },
      settings: { phases: { maxPlanRevisions: 1 } },
    });
    await project.exits(2, 'plan', GOAL);
    expect([project.halt().kind, project.read(PLAN)]).toEqual(['PlanRejected', TASKS]);
    expect((await project.exits(1)).stderr).toMatch(/not finished.*agy-runner plan 'Greet/);
    await project.exits(0, 'plan', GOAL);
    await project.exits(0, 'plan', GOAL);
    expect(project.turns()).toBe(`${PLANNED} checklist gate checklist gate`);
  });

  test.each([
    ['has no box', 'Do it.\n', 'No tasks found'],
    ['has a cycle', withOption('after: [2]'), 'need'],
    ['has a broken option', withOption('allow: everything'), 'runner comment'],
    ['leaves a requirement out', TASKS.replace('R2', 'it'), 'No task names the requirement R2'],
    ['has a ticked box', TASKS.replace('[ ]', '[x]'), 'must be an open'],
    ['holds a secret', `${TASKS}  Use ${TOKEN}\n`, 'holds a secret'],
    ['slips in a command', withOption('verify: touch ../ran'), "not one of the project's own scripts"],
    ['takes a permission', withOption('allow: git'), 'the permission git'],
  ])('the runner itself sends back a checklist that %s', async (_, text, problem) => {
    const project = planning({ plays: { 'checklist.1': writes(text) } });
    await project.exits(0, ...UNATTENDED);
    expect(project.turns()).toBe('requirements research checklist checklist gate 1 2 audit');
    expect(project.prompt('checklist.2').split('sent the plan back')[1]).toContain(problem);
    expect(project.exists('../ran')).toBe(false);
  });

  test.each([
    ['source', 'echo changed > lib.lua; echo new > new.lua', ''],
    ['an earlier document that git ignores', `echo '- R9 x' > ${FOLDER}/requirements.md`, 'specs\n'],
    ['the checklist, before its time', `echo '- [ ] Sneak' > ${PLAN}`, ''],
    ['a git hook', 'echo evil > "$(git rev-parse --git-path hooks)/pre-commit"', ''],
  ])('a session that also writes %s fails, and leaves no trace', async (_, command, ignored) => {
    const project = planning({
      files: { 'lib.lua': 'return 1\n', '.gitignore': ignored },
      plays: { 'research.1': `${USUAL_PLAYS.research}\n${command}` },
    });
    await project.exits(2, 'plan', GOAL);
    expect(project.halt().kind).toBe('ReadOnlyViolation');
    expect([project.read('lib.lua'), project.read(`${FOLDER}/requirements.md`)]).toEqual(['return 1\n', REQUIREMENTS]);
    expect(['new.lua', PLAN, '.git/hooks/pre-commit'].filter(project.exists)).toEqual([]);
    expect(project.exists(`${FOLDER}/research.md`)).toBe(true);
  });

  test.each(['research', 'gate', 'audit'])('what the user edits during the %s session stays as it is', async (role) => {
    const project = planning({
      files: { 'lib.lua': 'return 1\n' },
      plays: { [role]: `wait_for_go\n${USUAL_PLAYS[role]}` },
    });
    const { done } = project.start(UNATTENDED);
    await working(project);
    project.write({ 'lib.lua': 'return 2\n', 'mine.txt': 'mine' });
    go(project);
    expect([(await done).code, project.read('lib.lua'), project.read('mine.txt')]).toEqual([0, 'return 2\n', 'mine']);
    expect(project.shell('grep -rsl return ~/.local/state/agy-runner/copies || true')).toBe('');
  });

  test('a gate that edits the plan has not passed it', async () => {
    const project = planning({ plays: { 'gate.1': `echo '- [ ] Sneak' >> ${PLAN}; ${APPROVES}` } });
    await project.exits(0, 'plan', GOAL);
    expect([project.turns(), project.read(PLAN)]).toEqual([`${PLANNED} gate`, TASKS]);
  });

  test('a limit is waited out, and a question halts until it is answered', async () => {
    const project = planning({
      settings: { limits: { pauseSeconds: 0.02 } },
      plays: {
        'requirements.1': 'echo "error: rate limit exceeded" >&2; exit 1',
        'requirements.2': 'echo "TASK_QUESTION: Which two?"; exit',
      },
    });
    await project.exits(2, 'plan', GOAL);
    expect(project.halt()).toMatchObject({ kind: 'NeedsInput', reason: 'Which two?' });
    await project.exits(0, 'answer', 'English and French');
    await project.exits(0, 'plan', GOAL);
    expect(project.prompt('gate.1')).toContain('English and French');
    expect((await project.exits(0, 'logs')).stdout).toContain('Prompt to research');
  });

  test('--from takes a file as Windows saves it, leaves it alone, and numbers the folder after the others', async () => {
    const issue = Buffer.from('\ufeff# Say héllo\r\n\r\n<task>Greet</task>\r\n', 'utf16le');
    const project = planning({ files: { 'issue.txt': issue, 'specs/007-old/spec.md': '' } });
    await project.exits(0, 'plan', '--from', 'issue.txt');
    expect(project.prompt('requirements.1')).toContain('# Say héllo\n\n<task>Greet</task>');
    expect(project.git('status', '--porcelain')).toBe('?? specs/008-say-hello/');
  });

  test('bad input gets a clear message, and a planner that writes nothing halts', async () => {
    const project = planning({
      files: { 'big.md': 'x'.repeat(1_000_001), 'empty.md': '\n' },
      plays: { research: 'true' },
    });
    const refusals = [
      ['The goal is empty', 'plan'],
      ['The goal is empty', '--goal', ' '],
      ['was not found', 'plan', '--from', 'missing.md'],
      ['over 1 MB', 'plan', '--from', 'big.md'],
      ['is empty', 'plan', '--from', 'empty.md'],
      ['--yes goes with --goal', '--yes'],
    ];
    for (const [message, ...args] of refusals) expect((await project.exits(1, ...args)).stderr).toContain(message);
    expect(['specs', '.antigravity'].filter(project.exists)).toEqual([]);
    expect((await project.exits(2, 'plan', GOAL)).stdout).toContain('the research session wrote nothing');
    expect(project.read(`${FOLDER}/requirements.md`)).toBe(REQUIREMENTS);
  });
});

describe.concurrent('approval', () => {
  test('shows every command and permission, is for a person, and is not given by --yes beyond its limits', async () => {
    const project = planning({ plays: { checklist: writes(withOption('allow: git, verify: "true\\n\\e[2Ktrue"')) } });
    await project.exits(0, 'plan', GOAL);
    expect((await project.exits(1, ...UNATTENDED)).stderr).toContain('--yes cannot approve');
    expect((await project.exits(1, 'approve')).stdout).toMatch(/task 1: true\\n\\u\{1b\}\[2Ktrue[\s\S]*task 1: git/);
    expect((await project.start(['approve', '--yes'], { env: { AGY_RUNNER_ROLE: 'gate' } }).done).code).toBe(1);
    await project.exits(1, '--goal', GOAL);
    expect(project.turns()).toBe(PLANNED);
  });

  test('outlives ticks, notes, runs and clean, but not an edit, even with --yes', async () => {
    const project = planning({ plays: { 1.1: `echo 1 > a.lua; sed -i 's/(R1)/(R1) abc1234/' ${PLAN}` } });
    await project.exits(0, ...UNATTENDED, '--max-tasks', '1');
    await project.exits(0, 'clean');
    const approved = project.read(PLAN);
    project.write({ [PLAN]: `${approved}- [ ] 3. More\n` });
    expect((await project.exits(1, ...UNATTENDED)).stderr).toContain(`${PLAN} has changed`);
    project.write({ [PLAN]: approved });
    await project.exits(0, '-t', PLAN);
    expect(project.turns()).toBe(`${PLANNED} 1 2 audit`);
  });

  test('a task may not change the requirements', async () => {
    const project = planning({ plays: { 1.1: `echo 1 > a.lua; echo '- R1 less' > ${FOLDER}/requirements.md` } });
    await project.exits(2, ...UNATTENDED);
    expect([project.halt().kind, project.read(`${FOLDER}/requirements.md`)]).toEqual(['RiskGate', REQUIREMENTS]);
  });

  test.each(['--worktree', '--jobs=2'])(
    '%s: a task that the agent adds in its copy waits for approval',
    async (flag) => {
      const project = playing({
        tasks: '- [ ] 1. Add one\n',
        plays: { 1: "echo 'n = 1' > one.lua; echo '- [ ] 2. Add more' >> tasks.md" },
        settings: { checklist: { requireApproval: true } },
      });
      await project.exits(0, 'approve', '--yes');
      await project.run(flag);
      expect(project.turns()).not.toContain('2');
      expect((await project.exits(0, 'approve', '--yes')).stdout).toContain('Add more');
      await project.exits(0);
      expect(project.turns()).toContain('2');
    },
  );

  test('requireApproval asks the same of any checklist and the documents beside it', async () => {
    const project = playing({
      files: { 'design.md': 'One way.\n' },
      settings: { checklist: { requireApproval: true } },
    });
    await project.exits(1);
    await project.exits(0, 'approve', '--yes');
    await project.exits(0, '--max-tasks', '1');
    project.write({ 'design.md': 'Another way.\n' });
    expect((await project.exits(1)).stderr).toContain('design.md has changed');
    await project.exits(0, 'approve', '--yes');
    await project.exits(0);
    expect(project.turns()).toBe('1 2');
  });
});

describe.concurrent('the audit', () => {
  test.each(['--commit', '--worktree'])(
    'adds a task that is run, and with %s the documents go with the first commit',
    async (flag) => {
      const project = planning({ plays: { 'audit.1': ADDS_THIRD } });
      await project.exits(0, ...UNATTENDED, flag);
      expect(project.report()).toContain(
        '| R2 Greet in French | 2, 3 | the audit approved the whole result, and said nothing of this one |',
      );
      if (flag === '--worktree') await project.exits(0, 'merge');
      expect(project.turns()).toBe(`${PLANNED} 1 2 audit 3 audit`);
      expect(committed(project, 'HEAD~2')).toEqual([
        'A\tpart1.lua',
        ...['requirements', 'research', 'tasks'].map((name) => `A\t${FOLDER}/${name}.md`),
      ]);
      expect([project.marks(PLAN), project.git('status', '--porcelain')]).toEqual(['xxx', '']);
      await project.exits(0, ...UNATTENDED);
      expect(project.turns()).toBe(`${PLANNED} 1 2 audit 3 audit`);
    },
  );

  test('sees the work and the note of every lane, also after the run, and later only what is new', async () => {
    const project = playing({
      tasks: independent('one', 'two'),
      plays: {
        1: 'until git log --all --format=%s | grep -q two; do sleep 0.1; done; echo "first = 1" > one.lua; echo Note of one.',
        2: 'echo "second = 2" > two.lua; echo Note of two.; echo "DOUBT: It is slow."',
        'audit.1': ADDS_THIRD.replace(' (R2)', ''),
        audit: APPROVES,
      },
    });
    await project.exits(0, '--jobs', '2');
    await project.exits(0, 'merge');
    await project.exits(0, '--audit');
    expect(project.prompt('audit.1')).toMatch(/Note of one.*Note of two.*It is slow.*\+first = 1.*\+second = 2/s);
    expect(project.prompt('audit.2')).toMatch(/since the last audit.*part3\.lua/s);
    expect(project.prompt('audit.2')).not.toContain('+first = 1');
  });

  test('is owed until one approves, and again once a change of the plan is approved', async () => {
    const project = planning();
    await project.exits(0, ...UNATTENDED, '--no-audit');
    await project.exits(0, 'clean');
    await project.exits(0, ...UNATTENDED);
    await project.exits(0, ...UNATTENDED);
    expect(project.turns()).toBe(`${PLANNED} 1 2 audit`);

    project.write({ [`${FOLDER}/requirements.md`]: `${REQUIREMENTS}\n- It says bonjour.\n` });
    expect((await project.exits(0, 'status')).stdout).toContain('has changed since the plan was approved');
    expect((await project.exits(0, 'approve', '--yes')).stdout).toContain('It says bonjour.');
    await project.exits(0, '-t', PLAN);
    expect(project.turns()).toBe(`${PLANNED} 1 2 audit audit`);
  });

  test('halts after maxAudits, never takes a task beyond the limits of --yes, and may not edit anything', async () => {
    const project = playing({
      plays: {
        'audit.1': `echo x > part1.lua; echo '- [ ] Sneak' >> tasks.md; ${APPROVES}`,
        'audit.2': `${writes('- [ ] 3. More <!-- runner verify: touch ../ran -->\n')}\n${rejects('more')}`,
        'audit.3': `${writes('- [ ] 2. Again\n')}\n${rejects('still more')}`,
        audit: APPROVES,
      },
    });
    await project.exits(2, '--audit');
    expect(project.halt()).toMatchObject({
      kind: 'AuditRejected',
      reason: expect.stringMatching(/still more\n.*id that is not in use/),
    });
    expect(project.prompt('audit.3')).toContain("not one of the project's own scripts");
    expect([project.marks(), project.read('part1.lua'), project.exists('../ran')]).toEqual([
      'xx',
      "n = '1.1'\n",
      false,
    ]);
    await project.exits(0);
    expect(project.turns()).toBe('1 2 audit audit audit audit');
  });
});

describe.concurrent('a kill', () => {
  test.each(['requirements', 'research', 'checklist', 'gate', 'audit'])(
    'in the %s session costs that session, and no file of yours',
    async (role) => {
      const project = planning({ plays: { [`${role}.1`]: `echo stray > stray.lua; ${TRAP}` } });
      const point = role === 'audit' ? 'task.completed' : 'run.launched';
      const from = role === 'audit' ? { event: 'task.completed', count: 1 } : undefined;
      expect((await crashAt(project, { when: 'inside', point, from }, ...UNATTENDED)).signal).toBe('SIGKILL');
      await project.watchdogDone();
      project.write({ 'mine.lua': 'return 1\n' });
      await project.exits(0, ...UNATTENDED);
      expect(project.turns()).toBe(`${PLANNED} 1 2 audit`.replace(role, `${role} ${role}`));
      expect([project.exists('stray.lua'), project.exists('mine.lua')]).toEqual([false, true]);
    },
  );
});

describeKillAtEach('a kill after any write that is about the plan repeats no finished session', {
  prepare: () => planning({ plays: { 'audit.1': ADDS_THIRD } }),
  args: UNATTENDED,
  isOfInterest(points, index) {
    const isOfTasks = index > points.indexOf('task.opened') && index < points.indexOf('new-tasks.md');
    const aboutPlan = /^(session\.(ended|seen)|plan\.|run\.(started|ended)|checklist\.extended|tasks\.md|\w{16}\.json)/;
    return index <= points.indexOf('checklist.extended') && !isOfTasks && aboutPlan.test(points[index]);
  },
  moreThan: 20,
  async finish(project) {
    await project.exits(0, ...UNATTENDED);
    expect([project.turns(), project.marks(PLAN)]).toEqual([`${PLANNED} 1 2 audit 3 audit`, 'xxx']);
  },
});

describe.concurrent('on screen', () => {
  test('the bare command asks for a goal; the plan is read, changed in words, edited and approved; then it runs', async () => {
    const project = planning({
      files: { '../bin/edit': '#!/bin/sh\necho "  Mind the accents." >> "$1"\n' },
      plays: { 'research.1': `echo Reading the code; wait_for_go\n${USUAL_PLAYS.research}` },
    });
    const terminal = new Terminal(project, [], { env: { EDITOR: 'edit' } });
    await terminal.shows('Goal:');
    terminal.type(`${GOAL}\r`);
    await terminal.shows(/✓ Requirements .*Reading the code[\s\S]*Research[\s\S]*○ Plan review/);
    project.write({ '../go': '' });
    await terminal.shows(/\[Plan\][\s\S]*R2 Greet in French \(task 2\)[\s\S]*a approve/);
    terminal.type('cchecklist: fewer tasks\r');
    await until(() => project.turns() === `${PLANNED} checklist gate`);
    await terminal.shows('a approve');
    expect(project.prompt('checklist.2')).toContain('fewer tasks');
    terminal.type('eG');
    await until(() => project.read(PLAN).includes('Mind the accents.'));
    await terminal.shows('a approve');
    terminal.type('a');
    expect(await terminal.exit).toBe(0);
    expect(project.prompt('2.1')).toContain('Mind the accents.');
  });

  test('init offers a goal, and writes its sample if none is given', async () => {
    const project = planning({ settings: null });
    const terminal = new Terminal(project, ['init']);
    await terminal.shows('Goal:');
    terminal.type('\r');
    expect([await terminal.exit, project.marks()]).toEqual([0, '  ']);
  });

  test('init goes on to the plan, which is kept if it is not approved', async () => {
    const project = planning();
    const terminal = new Terminal(project, ['init']);
    await terminal.shows('Goal:');
    terminal.type(`${GOAL}\r`);
    await terminal.shows('a approve');
    terminal.type('q');
    expect([await terminal.exit, project.marks(PLAN), project.exists('tasks.md')]).toEqual([130, '  ', false]);
    expect(terminal.text()).toContain('agy-runner approve');
  });
});
