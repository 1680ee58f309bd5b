import { expect, test } from 'vitest';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';
import { committed } from '../../rig/shell-project.ts';

const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

test('a repository with no commit gets its first', async () => {
  const project = new InProcessProject({ settings: null, rules: [adds('one')] });
  project.git('init', '-q');
  await project.exits(0, '--commit', '--no-review');
  expect(committed(project)).toEqual(['A\tone.lua', 'A\ttasks.md']);
  expect(project.git('status', '--porcelain')).toBe('');
});

test('work in a submodule is seen, and committed there and here', async () => {
  const library = new InProcessProject({ git: true, tasks: null, settings: null, files: { 'lib.lua': LINES } });
  const project = new InProcessProject({ git: true, rules: [{ steps: [{ write: { 'lib/lib.lua': 'changed\n' } }] }] });
  project.git('submodule', 'add', '-q', library.root, 'lib');
  project.commitAll();
  await project.exits(0, '--commit');
  expect(committed(project)).toEqual(['M\tlib', 'M\ttasks.md']);
  expect(project.git('-C', 'lib', 'log', '-1', '--format=%s')).toBe('Add one');
  expect(project.git('status', '--porcelain')).toBe('');
});

test("a dirty tree is refused with its paths; with --allow-dirty the user's edits and staged files stay out", async () => {
  const project = new InProcessProject({
    git: true,
    files: { 'shared.lua': LINES, 'mine.lua': LINES },
    rules: [{ steps: [...adds('one').steps, { replace: ['shared.lua', 'h\n', 'agent\n'] }] }],
  });
  project.write({
    'shared.lua': LINES.replace('a\n', 'user\n'),
    'mine.lua': 'user\n',
    'staged.lua': 'x',
    'tasks.md': '- [ ] Add one now\n',
  });
  project.git('add', 'staged.lua');
  expect((await project.exits(1, '--commit')).all).toMatch(
    /changes: mine\.lua, shared\.lua, staged\.lua\. .*--allow-dirty/,
  );

  await project.exits(0, '--commit', '--allow-dirty');
  expect(committed(project)).toEqual(['A\tone.lua', 'M\tshared.lua', 'M\ttasks.md']);
  expect(project.git('show', 'HEAD:shared.lua')).toBe(LINES.replace('h\n', 'agent'));
  expect(project.git('status', '--porcelain').split('\n')).toEqual([' M mine.lua', ' M shared.lua', 'A  staged.lua']);
  expect(project.read('shared.lua')).toMatch(/^user[\s\S]*agent/);
});

test('a missing identity is found before the first task', async () => {
  const project = new InProcessProject({ git: true });
  project.write({ '../.gitconfig': '' });
  expect((await project.exits(1, '--commit')).all).toContain('git config user.email');
  expect(project.sessions()).toEqual([]);
});

test("a hook's refusal goes to the agent, then halts with nothing lost, and running again retries only the commit", async () => {
  const project = new InProcessProject({ git: true, rules: [adds('one')], settings: { retry: { maxRetries: 1 } } });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho "lint: bad style"; exit 1\n' });
  await project.exits(2, '--commit');
  expect(project.sessions()[1].prompt).toMatch(/CommitFailed[\s\S]*lint: bad style/);
  expect(project.halt().kind).toBe('CommitFailed');
  expect(project.exists('one.lua')).toBe(true);
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('1');

  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
  await project.exits(0, '--commit');
  expect(project.sessions().length).toBe(2);
  expect(project.marks()).toBe('x');
  expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
});

test.each([
  ['stages it', 'echo tidy > one.lua; git add one.lua'],
  ['does not stage it', 'echo tidy > one.lua'],
  ['refuses once', 'grep -q tidy one.lua || { echo tidy > one.lua; exit 1; }'],
])('what a hook reformats is part of the commit, when it %s', async (_, hook) => {
  const project = new InProcessProject({ git: true, rules: [adds('one')] });
  project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${hook}\n` });
  await project.exits(0, '--commit');
  expect(project.git('show', 'HEAD:one.lua')).toBe('tidy');
  expect(project.git('status', '--porcelain')).toBe('');
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('2');
});
