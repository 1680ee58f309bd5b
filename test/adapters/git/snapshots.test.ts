import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locateRepository } from '../../../src/adapters/git/locate.ts';
import { GitSnapshots } from '../../../src/adapters/git/snapshots.ts';
import { Project } from '../../rig/project.ts';

async function changesMadeBy(project, change, workspace = project.root) {
  const snapshots = new GitSnapshots({
    workspace,
    stateFolder: project.home,
    index: join(project.home, 'index'),
    location: await locateRepository(workspace),
    rules: { excluded: [], watched: ['.env'], own: ['tasks.md'] },
  });
  const before = await snapshots.take();
  change();
  const changes = await snapshots.changes(before, await snapshots.take());
  await snapshots.undo([{ changes, listing: null }], 'rollback');
  expect(await snapshots.take()).toBe(before);
  return changes.map(({ kind, path }) => `${kind} ${path}`);
}

test.each([false, true])('content changes are seen and can be undone (in git: %s)', async (git) => {
  const files = {
    '.gitignore': 'out/\n.env\n',
    'a.js': 'a',
    'b.js': 'b\n'.repeat(9),
    'c.js': 'c',
    'same.js': 's',
    'run.sh': 'r',
    file: 'f',
    'App/App.csproj': '',
  };
  const project = new Project({ git, files });
  const changes = await changesMadeBy(project, () => {
    renameSync(project.path('b.js'), project.path('é b.js'));
    rmSync(project.path('c.js'));
    rmSync(project.path('file'));
    chmodSync(project.path('run.sh'), 0o755);
    symlinkSync('a.js', project.path('link'));
    project.write({
      'a.js': 'b',
      'same.js': 's',
      'file/inner': 'i',
      '.env': 'A=1',
      'bin/cli.js': 'x',
      'tasks.md': 'x',
      'out/x': 'x',
      'node_modules/x/.env': 'x',
      'App/bin/a.json': 'x',
      'App/obj/b': 'x',
    });
  });
  expect(changes).toEqual([
    'added .env',
    'modified a.js',
    'added bin/cli.js',
    'deleted c.js',
    'deleted file',
    'added file/inner',
    'added link',
    'modified run.sh',
    'renamed é b.js',
  ]);
});

test('edits are seen in nested repositories, in tracked files that are ignored, and in line ends', async () => {
  const project = new Project({
    git: true,
    files: { 'kept.gen': 'a', 'crlf.js': 'a\n', '.gitattributes': '* text=auto\n' },
  });
  project.write({ '.gitignore': '*.gen\n', 'nested/a.js': 'a', 'nested/b.js': 'b' });
  mkdirSync(project.path('empty'));
  for (const folder of ['nested', 'empty']) project.git('init', '-q', folder);
  const changes = await changesMadeBy(project, () =>
    project.write({ 'kept.gen': 'b', 'crlf.js': 'a\r\n', 'nested/b.js': 'c', 'nested/new.js': 'n' }),
  );
  expect(changes).toEqual(['modified crlf.js', 'modified kept.gen', 'modified nested/b.js', 'added nested/new.js']);
});

test('a workspace that its repository ignores is still seen', async () => {
  const project = new Project({ git: true, files: { '.gitignore': '*\n!.gitignore\n', 'app/a.js': 'a' } });
  expect(await changesMadeBy(project, () => project.write({ 'app/a.js': 'b' }), project.path('app'))).toEqual([
    'modified a.js',
  ]);
});

test.runIf(process.platform === 'linux')('a file whose name is not UTF-8 does not stop a snapshot', async () => {
  const project = new Project({});
  writeFileSync(Buffer.from(project.path('caf\xe9'), 'latin1'), 'x');
  expect(await changesMadeBy(project, () => project.write({ 'a.js': 'a' }))).toEqual(['added a.js']);
});
