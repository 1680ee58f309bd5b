import { expect, test } from 'vitest';
import { SUB, TOKEN } from '../../rig/calculator.ts';
import { InProcessProject } from '../../rig/in-process.ts';

const VALUE = 'tiger-lily-4711';
const addsSub = { steps: [{ write: { 'src/sub.js': SUB } }] };

test('a check command runs with its secret, is stored without it, and needs no second baseline', async () => {
  const project = new InProcessProject({
    tasks: '- [ ] Add one\n- [ ] Add two\n',
    rules: [{ ...addsSub, times: 1 }, { steps: [{ write: { 'two.lua': 'return 2\n' } }] }],
  });
  const script = `process.exit(process.argv[1].length === ${'API_TOKEN='.length + VALUE.length} ? 0 : 1)`;
  await project.exits(0, '--test', `node -e "${script}" API_TOKEN=${VALUE} db://app:pw@host`);
  expect(project.events('baseline.taken')).toHaveLength(1);
  expect(project.everythingSaved()).not.toContain(VALUE);
  expect(project.everythingSaved()).not.toContain(':pw@');
});

test("the task's text and its paths reach the agent, the patch, the report and the commit as they were written", async () => {
  const text = `Send ${VALUE} from src/lighthouse.js`;
  const project = new InProcessProject({
    git: true,
    tasks: `# Keys\n\n- [ ] ${text}\n  Not ${TOKEN}, which is revoked.\n`,
    files: { '.gitignore': '.env\n', '.env': `DB_PASSWORD=lighthouse\nAPI_KEY=${VALUE}\n` },
    rules: [{ steps: [{ write: { 'src/lighthouse.js': SUB } }], reply: `TASK_COMPLETED: I sent ${VALUE}` }],
  });
  await project.exits(0, '--commit');
  expect(project.sessions()[0].prompt).toContain(`${text}\n\n  Not ${TOKEN}, which is revoked.`);
  expect(project.everythingSaved()).toContain('+++ b/src/lighthouse.js');
  expect(project.report()).toContain(text);
  expect(project.git('log', '-1', '--format=%s')).toBe(text);
  expect(project.read('tasks.md')).toContain(`- [x] ${text}`);
  expect(project.events('session.ended')[0].end.answer.text).toBe('I sent [secret]');
});

test("secrets that read like the log's own words do not alter a run", async () => {
  const words = ['completed', 'implement', 'modified', 'noChecks', 'attempt-', 'baselines', 'tasks.md'];
  const project = new InProcessProject({
    files: { 'src/sub.js': '', '.env': words.map((word, index) => `KEY_${index}_SECRET=${word}\n`).join('') },
    rules: [addsSub],
  });
  await project.exits(0);
  expect(project.marks()).toBe('x');
  expect(project.flags()).toEqual(['noChecks']);
  expect(project.state().ended.outcome).toBe('completed');
});
