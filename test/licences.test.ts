import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { licenceNotices } from '../scripts/licences.mjs';
import { temporaryFolder, writeFiles } from './rig/files.ts';

test.each([{}, { LICENSE: 'MIT' }])('a bundled package with %j fails the build', (files) => {
  const folder = writeFiles(temporaryFolder(), { 'package.json': '{"name":"@shop/till","version":"1.0.0"}', ...files });
  expect(() => licenceNotices([folder], [])).toThrow('licenses/shop-till.txt');
});

test('so does a grammar with no licence text', () => {
  expect(() => licenceNotices([], ['tree-sitter-lua.wasm'])).toThrow('licenses/tree-sitter-lua.txt');
});

test('the build has the texts that the packages lack', () => {
  const notices = readFileSync('dist/THIRD-PARTY-LICENSES.md', 'utf8');
  for (const name of ['yoga-layout', 'tree-sitter-ruby'])
    expect(notices).toContain(readFileSync(`licenses/${name}.txt`, 'utf8').trim());
});
