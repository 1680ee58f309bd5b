import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { FORMATS } from '../../../src/engine/checklist/formats/all.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { builds, PLANS, planIn, withPlan } from '../../rig/plans.ts';

const BOTH = [builds('cart'), builds('receipt')];
const CONDUCTOR = planIn('Conductor');
const SUPERPOWERS = planIn('superpowers');
const RALPH = planIn('Ralph');

test('every format has a story', () => {
  expect(PLANS.map(({ format }) => format).sort()).toEqual(FORMATS.map(({ name }) => name).sort());
});

test.each(PLANS)('a $format plan gets one session for each real task, with its background', async (plan) => {
  const project = new InProcessProject(withPlan(plan, { rules: BOTH, settings: null }));
  await project.exits(0, '-t', plan.path, '--no-review');
  expect(project.sessions().map(({ rule }) => rule)).toEqual([0, 1].slice(0, plan.tasks));
  expect(project.classified()).toEqual([]);
  expect(project.read(plan.path)).toBe(plan.ticked(plan.text));
  for (const text of plan.told) expect(project.sessions()[0].prompt).toContain(text);
});

test('the background is at most 12 kB, and what does not fit is named', async () => {
  const contracts = Object.fromEntries(
    Array.from({ length: 300 }, (_, n) => [`specs/001-shop/contracts/${n}.md`, 'é'.repeat(900)]),
  );
  const plan = { ...planIn('spec-kit'), text: `# Shop\n\n${'目标 '.repeat(9000)}\n\n- [ ] T001 Add the cart\n` };
  const project = new InProcessProject(withPlan(plan, { rules: BOTH, files: contracts }));
  await project.exits(0, '-t', plan.path);
  const [background] = /## Background[\s\S]*(?=\n\n## Rules)/.exec(project.sessions()[0].prompt);
  expect(Buffer.byteLength(background)).toBeLessThanOrEqual(12_000);
  expect(background).toMatch(
    /目标[\s\S]*It goes on in[\s\S]*Whole cents[\s\S]*Read these too[\s\S]*contracts\/\d+\.md[\s\S]*and \d+ more/,
  );
});

describe('the steps of a task', () => {
  test('have all their verify commands run, and one for a person stays open', async () => {
    const tasks =
      '### Task 1: Add the cart\n- [ ] a <!-- runner verify: touch ../a -->\n- [ ] b <!-- runner verify: touch ../b -->\n- [ ] Sign it <!-- runner manual: later -->\n';
    const project = new InProcessProject({ tasks, rules: BOTH });
    await project.exits(2);
    expect([project.marks(), project.halt().kind, project.exists('../a'), project.exists('../b')]).toEqual([
      'xx ',
      'ManualTask',
      true,
      true,
    ]);
  });

  test('carry a failure on the first that is open, which a rollback takes off', async () => {
    const tasks = '### Task 1: Add the cart\n- [x] a\n- [ ] b\n- [ ] c\n';
    const project = new InProcessProject({ tasks, rules: [{ ...builds('cart'), reply: 'Hm.' }] });
    await project.exits(2);
    expect(project.marks()).toBe('x! ');
    await project.rollback();
    expect([project.read('tasks.md'), project.exists('cart.lua')]).toEqual([tasks, false]);
  });

  test('are not ticked by an agent whose work fails', async () => {
    const ticks = { run: `sed -i 's/\\[.\\]/[x]/' ${SUPERPOWERS.path}` };
    const project = new InProcessProject(withPlan(SUPERPOWERS, { rules: [builds('cart', ticks)] }));
    await project.exits(2, '-t', SUPERPOWERS.path, '--test', 'test ! -e cart.lua');
    expect(project.marks(SUPERPOWERS.path)).toBe('!     ');
  });

  test('may not be dropped by the agent', async () => {
    const drops = { replace: [SUPERPOWERS.path, '- [ ] **Step 2: Write the code**\n', ''] };
    const project = new InProcessProject(withPlan(SUPERPOWERS, { rules: [builds('cart', drops)] }));
    await project.exits(2, '-t', SUPERPOWERS.path);
    expect(project.halt()).toMatchObject({
      kind: 'ChecklistChanged',
      reason: expect.stringContaining('lost its step'),
    });
  });

  test('are tasks of their own with checklist.unit: box', async () => {
    const rules = [{ steps: [({ taskId }) => project.write({ [`${taskId.replace(':', '')}.lua`]: 'return 1' })] }];
    const project = new InProcessProject(withPlan(CONDUCTOR, { rules, settings: { checklist: { unit: 'box' } } }));
    await project.exits(0, '-t', CONDUCTOR.path);
    expect(project.sessions()).toHaveLength(3);
  });
});

describe("what a plan's own method asks of the agent does not halt:", () => {
  test.each([[[]], [['--worktree']]])('its own steps ticked, and a commit id after its task %j', async (flags) => {
    const follows = { run: `sed -i '2,4s/\\[.\\]/[x]/; 2s/$/ a1b2c3d/' ${CONDUCTOR.path}` };
    const project = new InProcessProject(
      withPlan(CONDUCTOR, { git: true, rules: [builds('cart', follows), builds('receipt')] }),
    );
    await project.exits(0, '-t', CONDUCTOR.path, '--commit', ...flags);
    const branch = project.events('run.started')[0].worktree?.branch ?? 'main';
    const expected = CONDUCTOR.ticked(CONDUCTOR.text).replace('cart', 'cart a1b2c3d');
    expect(`${project.git('show', `${branch}:${CONDUCTOR.path}`)}\n`).toBe(expected);
    expect([project.git('rev-list', '--count', branch), project.sessions().length]).toEqual(['3', 2]);
  });

  test('its story marked as passing', async () => {
    const passes = {
      replace: [RALPH.path, /("priority": 1,\s+"passes": )false/, '"priority": 1,\n      "passes": true'],
    };
    const project = new InProcessProject(withPlan(RALPH, { rules: [builds('cart', passes), builds('receipt')] }));
    await project.exits(0, '-t', RALPH.path);
    expect(project.read(RALPH.path)).toBe(RALPH.ticked(RALPH.text));
  });
});

test("a planner's status file is no work", async () => {
  const plan = planIn('BMAD story');
  const status = '_bmad-output/implementation-artifacts/sprint-status.yaml';
  const rules = [{ steps: [{ write: { [status]: '1-1-shop: review\n' } }] }];
  const project = new InProcessProject(withPlan(plan, { rules, files: { [status]: '1-1-shop: ready\n' } }));
  await project.exits(2, '-t', plan.path);
  expect(project.marks(plan.path)).toBe('!   ');
});

test('a story that has failed halts the next launch too, although its file cannot say so', async () => {
  const project = new InProcessProject(withPlan(RALPH, { rules: [{ times: 1, reply: 'Hm.' }, ...BOTH] }));
  await project.exits(2, '-t', RALPH.path);
  await project.exits(2, '-t', RALPH.path);
  expect([project.halt().kind, project.read(RALPH.path)]).toEqual(['BlockedByFailedTask', RALPH.text]);
  await project.exits(0, '-t', RALPH.path, '--retry-failed');
});

const crlf = (text) => text.replaceAll('\n', '\r\n');
const AS_SAVED = {
  'UTF-8 with a BOM and CRLF': (text) => Buffer.from(`\ufeff${crlf(text)}`),
  'UTF-16LE': (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

describe.each(Object.entries(AS_SAVED))('saved as %s,', (_, save) => {
  test.each([SUPERPOWERS, RALPH, planIn('Task Master')])(
    'a $format plan and the settings are read, and the plan stays so',
    async (plan) => {
      const files = { [plan.path]: save(plan.text), 'agy-runner.yaml': save(`tasksFile: ${plan.path}\n`) };
      const project = new InProcessProject({ tasks: null, settings: null, files, rules: BOTH });
      await project.exits(0, '--no-review');
      expect(readFileSync(project.path(plan.path))).toEqual(save(plan.ticked(plan.text)));
    },
  );
});

test('a plan that the last task archives with its folder is not parted from its documents', async () => {
  const moves = { run: 'mkdir conductor/archive; mv conductor/tracks/shop conductor/archive' };
  const project = new InProcessProject(
    withPlan(CONDUCTOR, { git: true, rules: [builds('cart'), builds('receipt', moves)] }),
  );
  await project.exits(0, '-t', CONDUCTOR.path, '--commit');
  expect(project.git('ls-files', 'conductor/*/*')).toBe(
    'conductor/archive/shop/plan.md\nconductor/archive/shop/spec.md',
  );
});
