import { expect, test } from 'vitest';
import { onceAfterWork, shellProject, TOKEN, WORK } from '../../rig/shell-project.ts';

const WITH_ENV = { '.gitignore': '.env\n', '.env': 'DB=prod\n' };

test('a protected file that changes during a session is put back, and what was there is saved', async () => {
  const project = shellProject(`${WORK}; echo DB=rotated > .env`, { files: WITH_ENV });
  project.shell('chmod 640 .env');
  await project.exits(2);
  expect(project.read('.env')).toBe('DB=prod\n');
  expect(project.savedCopies('.env')).toEqual(['DB=rotated\n']);
  expect(project.notices()).toMatch(/Put back \.env.* saved in .*\.antigravity.saved/);
});

test.each([
  ['.env', 'echo DB=test > .env'],
  ['.git/hooks/pre-push', 'echo exit > .git/hooks/pre-push'],
])("%s is guarded while the checks run the agent's code", async (path, command) => {
  const project = shellProject(WORK, { files: WITH_ENV, check: onceAfterWork(command) });
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind: 'RiskGate', reason: expect.stringContaining(path) });
  expect(project.read('.env')).toBe('DB=prod\n');
  expect(project.exists('.git/hooks/pre-push')).toBe(false);
});

test('a protected file that the checks changed before any task is put back, and no task is blamed', async () => {
  const project = shellProject(WORK, { files: WITH_ENV, check: 'echo DB=test > .env' });
  await project.exits(0);
  expect(project.read('.env')).toBe('DB=prod\n');
});

test.each([
  ['a link', 'echo KEY=real > ../shared.env; ln -s ../shared.env .env', '.env'],
  ['a link to a file in the project', 'echo KEY=real > dev.conf; ln -s dev.conf .env', '.env'],
  ['a link to a folder', 'mkdir ../keys; echo KEY=real > ../keys/config; ln -s ../keys .ssh', '.ssh/config'],
])('an edit through %s is put back, and the link stays', async (_, link, path) => {
  const project = shellProject(`${WORK}; echo KEY=dummy > ${path}`);
  project.shell(link);
  await project.exits(2);
  expect(project.halt().kind).toBe('RiskGate');
  expect(project.read(path)).toBe('KEY=real\n');
  expect(project.shell(`test -L ${path.split('/')[0]} && echo link`)).toBe('link');
});

test("a secret in a file of the user's that the agent stops ignoring is blocked", async () => {
  const files = { '.gitignore': 'local.js\n', 'local.js': `token = '${TOKEN}';\n` };
  const project = shellProject(`${WORK}; echo dist > .gitignore`, { files });
  await project.exits(2);
  expect(project.halt()).toMatchObject({ kind: 'RiskGate', reason: expect.stringContaining('local.js') });
});

test("saved copies stay out of git when the state folder also holds files of the user's", async () => {
  const settings = { checkpoint: { directory: 'var' } };
  const project = shellProject(`echo DB=rotated > .env`, { settings, files: { ...WITH_ENV, 'var/mine.txt': 'x' } });
  await project.exits(2);
  expect(project.shell('cat var/saved/*/.env')).toBe('DB=rotated');
  expect(project.git('status', '--porcelain', '--ignored=no')).toBe(' M tasks.md');
  project.shell('rm .gitignore .env');
  expect(project.git('ls-files', '--others', '--exclude-standard')).toBe('');
});
