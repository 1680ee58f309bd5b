import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { adds, Project, working } from '../rig/project.ts';

const COMMIT = ['--commit', '--one-shot'];
const committed = (project, revision = 'HEAD') =>
  project.git('-c', 'core.quotepath=off', 'show', '--format=', '--name-status', '--no-renames', revision).split('\n');
const LINES = 'a\nb\nc\nd\ne\nf\ng\nh\n';

test('each verified task is one commit, with its files, its tick and a trailer', async () => {
  const project = new Project({
    git: true,
    folder: 'mon café',
    tasks: '- [ ] Add one `$(touch pwned)`\n- [ ] # Add two\n',
    files: { 'old.lua': LINES, '.gitignore': '.env\n' },
    rules: [adds('one'), { steps: [{ run: 'mv old.lua "né w[1].lua"; echo A=1 > .env' }] }],
  });
  await project.exits(0, ...COMMIT);
  expect(project.git('log', '--format=%an: %s').split('\n')).toEqual([
    'Test: # Add two',
    'Test: Add one `$(touch pwned)`',
    'Test: Start',
  ]);
  expect([committed(project, 'HEAD~'), committed(project)]).toEqual([
    ['A\tone.lua', 'M\ttasks.md'],
    ['A\tné w[1].lua', 'D\told.lua', 'M\ttasks.md'],
  ]);
  expect(project.git('show', 'HEAD~:tasks.md')).toBe('- [x] Add one `$(touch pwned)`\n- [ ] # Add two');
  expect(project.git('log', '-1', '--format=%(trailers)')).toBe(`Agy-Runner-Task: ${project.runs()[0]}/002-line-2`);
  expect(project.git('status', '--porcelain')).toBe('');
});

test("without --commit, the user's repository stays byte for byte as it was", async () => {
  const steps = [...adds('one').steps, { run: 'touch kept.lua; git status; git add -A; git commit -m x; git stash' }];
  const project = new Project({ git: true, files: { 'kept.lua': LINES }, rules: [{ steps }] });
  project.write({ 'staged.lua': 'x', '.git/hooks/post-index-change': '#!/bin/sh\ntouch ../hook-ran\n' });
  project.git('-c', 'core.hooksPath=none', 'add', 'staged.lua');
  const repository = () =>
    readdirSync(project.path('.git'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [name, readFileSync(`${parentPath}/${name}`, 'base64')]);
  const before = repository();
  await project.exits(0);
  expect([repository(), project.exists('../hook-ran')]).toEqual([before, false]);
});

test('a workspace that is a subfolder commits only its own files', async () => {
  const project = new Project({
    git: true,
    tasks: null,
    settings: null,
    files: { '.gitignore': '/app/out/\n', 'app/tasks.md': '- [ ] Add one\n' },
    rules: [{ steps: [{ write: { 'one.lua': 'x', 'out/x.lua': 'x' } }] }],
  });
  project.write({ 'elsewhere.lua': 'mine' });
  await project.exits(0, ...COMMIT, '-w', 'app');
  expect([committed(project), project.git('status', '--porcelain')]).toEqual([
    ['A\tapp/one.lua', 'M\tapp/tasks.md'],
    '?? elsewhere.lua',
  ]);
});

test('a repository with no commit gets its first', async () => {
  const project = new Project({ settings: null, rules: [adds('one')] });
  project.git('init', '-q');
  await project.exits(0, ...COMMIT);
  expect([committed(project), project.git('status', '--porcelain')]).toEqual([['A\tone.lua', 'A\ttasks.md'], '']);
});

test('work in a submodule is seen, and committed there and here', async () => {
  const library = new Project({ git: true, tasks: null, settings: null, files: { 'lib.lua': LINES } });
  const project = new Project({ git: true, rules: [{ steps: [{ write: { 'lib/lib.lua': 'changed\n' } }] }] });
  project.git('submodule', 'add', '-q', library.root, 'lib');
  project.commitAll();
  await project.exits(0, ...COMMIT);
  expect([
    committed(project),
    project.git('-C', 'lib', 'log', '-1', '--format=%s'),
    project.git('status', '--porcelain'),
  ]).toEqual([['M\tlib', 'M\ttasks.md'], 'Add one', '']);
});

test("a dirty tree is refused with its paths; with --allow-dirty the user's edits and staged files stay out", async () => {
  const project = new Project({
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
  expect((await project.exits(1, ...COMMIT)).stderr).toMatch(
    /changes: mine\.lua, shared\.lua, staged\.lua\. .*--allow-dirty/,
  );

  await project.exits(0, ...COMMIT, '--allow-dirty');
  expect([committed(project), project.git('show', 'HEAD:shared.lua')]).toEqual([
    ['A\tone.lua', 'M\tshared.lua', 'M\ttasks.md'],
    LINES.replace('h\n', 'agent'),
  ]);
  expect(project.git('status', '--porcelain').split('\n')).toEqual([' M mine.lua', ' M shared.lua', 'A  staged.lua']);
  expect(project.read('shared.lua')).toMatch(/^user[\s\S]*agent/);
});

test('a missing identity is found before the first task', async () => {
  const project = new Project({ git: true });
  project.write({ '../.gitconfig': '' });
  expect((await project.exits(1, ...COMMIT)).stderr).toContain('git config user.email');
  expect(project.sessions()).toEqual([]);
});

test("a hook's refusal goes to the agent, then halts with nothing lost, and running again retries only the commit", async () => {
  const project = new Project({ git: true, rules: [adds('one')], settings: { retry: { maxRetries: 1 } } });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho "lint: bad style"; exit 1\n' });
  await project.exits(2, ...COMMIT);
  expect(project.sessions()[1].prompt).toMatch(/CommitFailed[\s\S]*lint: bad style/);
  expect([project.halt().kind, project.exists('one.lua'), project.git('rev-list', '--count', 'HEAD')]).toEqual([
    'CommitFailed',
    true,
    '1',
  ]);

  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\n' });
  await project.exits(0, ...COMMIT);
  expect([project.sessions().length, project.marks(), committed(project)]).toEqual([
    2,
    'x',
    ['A\tone.lua', 'M\ttasks.md'],
  ]);
});

test.each([
  ['stages it', 'echo tidy > one.lua; git add one.lua'],
  ['does not stage it', 'echo tidy > one.lua'],
  ['refuses once', 'grep -q tidy one.lua || { echo tidy > one.lua; exit 1; }'],
])('what a hook reformats is part of the commit, when it %s', async (_, hook) => {
  const project = new Project({ git: true, rules: [adds('one')] });
  project.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${hook}\n` });
  await project.exits(0, ...COMMIT);
  expect([
    project.git('show', 'HEAD:one.lua'),
    project.git('status', '--porcelain'),
    project.git('rev-list', '--count', 'HEAD'),
  ]).toEqual(['tidy', '', '2']);
});

test('a stop cuts a slow hook short, spends no attempt, and the commit is made on the next run', async () => {
  const project = new Project({ git: true, rules: [adds('one')], settings: { retry: { maxRetries: 1 } } });
  project.write({ '.git/hooks/pre-commit': '#!/bin/sh\ntest -f ../working || { touch ../working; sleep 300; }\n' });
  const { child, done } = project.start(COMMIT);
  await working(project);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  await until(async () => (await project.processes()).length === 0);
  await project.exits(0, ...COMMIT);
  expect([project.failures(), project.sessions().length, committed(project)]).toEqual([
    [],
    1,
    ['A\tone.lua', 'M\ttasks.md'],
  ]);
});
