import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checklistFile } from '../../src/adapters/store/checklist-file.ts';
import { temporaryFolder, writeFiles } from '../rig/files.ts';

test('a write replaces the file whole, through a symlink, and keeps its mode', () => {
  const folder = writeFiles(temporaryFolder(), { 'real.md': 'old', 'design.md': '' });
  const [real, link] = [join(folder, 'real.md'), join(folder, 'tasks.md')];
  chmodSync(real, 0o640);
  symlinkSync('real.md', link);
  const { ino } = statSync(real);
  checklistFile(link).write('new');
  expect([
    readFileSync(real, 'utf8'),
    lstatSync(link).isSymbolicLink(),
    statSync(real).mode & 0o777,
    statSync(real).ino === ino,
  ]).toEqual(['new', true, 0o640, false]);
  expect([readdirSync(folder).length, checklistFile(link).companions()]).toEqual([3, [join(folder, 'design.md')]]);
});
