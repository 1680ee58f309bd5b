import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checklistFile } from '../../../src/adapters/store/checklist-file.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

test('a write replaces the file whole, through a symlink, and keeps its mode', () => {
  const folder = writeFiles(temporaryFolder(), { 'real.md': 'old' });
  const real = join(folder, 'real.md');
  const link = join(folder, 'tasks.md');
  chmodSync(real, 0o640);
  symlinkSync('real.md', link);
  const { ino } = statSync(real);
  checklistFile(link, { stateFolder: folder, runFolder: temporaryFolder() }).write('new');
  expect(readFileSync(real, 'utf8')).toBe('new');
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o640);
  expect(statSync(real).ino, 'a new file was renamed into place').not.toBe(ino);
  expect(readdirSync(folder).sort()).toEqual(['real.md', 'tasks.md']);
});

test("documents are found from the plan's folder and from the workspace, and a link is not followed", () => {
  const files = {
    'a/plan.md': '',
    'a/design.md': 'Design',
    'a/other.md': '',
    'AGENTS.md': 'x'.repeat(50),
    '.env': 'A=1',
  };
  const folder = writeFiles(temporaryFolder(), files);
  symlinkSync('../.env', join(folder, 'a/spec.md'));
  const globs = ['/AGENTS.md', 'design.md', 'spec.md', 'plan.md'];
  const found = checklistFile(join(folder, 'a/plan.md')).documents(globs, folder);
  expect(found.map(({ path, read }) => [path, read(10)])).toEqual([
    [join(folder, 'AGENTS.md'), null],
    [join(folder, 'a/design.md'), 'Design'],
  ]);
});
