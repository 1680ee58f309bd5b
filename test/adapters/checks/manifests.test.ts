import { expect, test } from 'vitest';
import { foreseeChecks } from '../../../src/adapters/checks/foresee.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';
import { adds, Project } from '../../rig/project.ts';

const foresee = (files) => foreseeChecks(writeFiles(temporaryFolder(), files), parseSettings({}, ''));

test.each([
  ['package.json', '{\n<<<<<<< HEAD\n"scripts": {}', 'package.json is not valid JSON at line 2'],
  ['package.json', '{ "name": "shop", }', 'a comma before a closing bracket'],
  ['package.json', '', 'package.json is empty'],
  ['web/composer.json', '{ "a": 1', 'web/composer.json is not valid JSON'],
  ['pyproject.toml', '[tool.ruff]\nx =\n', 'pyproject.toml is not valid TOML at line 2'],
  ['Cargo.toml', '[workspace\n', 'Cargo.toml is not valid TOML at line 1'],
  ['pnpm-workspace.yaml', 'packages:\n\t- a', 'pnpm-workspace.yaml is not valid YAML'],
])('%s that holds %j is named', (path, text, sentence) => {
  expect(foresee({ [path]: text }).notChecked).toContainEqual(expect.stringContaining(sentence));
});

test('a manifest in UTF-16 gives the same checks', () => {
  const text = '{"scripts":{"test":"jest"}}';
  expect(foresee({ 'package.json': Buffer.from(`\ufeff${text}`, 'utf16le') })).toEqual(
    foresee({ 'package.json': text }),
  );
});

test('a broken manifest at the top stops the start, unless that is accepted', async () => {
  const project = new Project({
    rules: [adds('one')],
    files: { 'package.json': '{ "name": "shop"} "scripts": { "test": "false" } }' },
  });
  expect((await project.exits(1)).stderr).toContain('package.json is not valid JSON at line 1');
  expect(project.sessions()).toEqual([]);
  await project.exits(0, '--accept-baseline');
  expect(project.report()).toContain('Its checks may be missing');
});
