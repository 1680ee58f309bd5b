import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCi } from '../../../src/adapters/checks/ci/workflows.ts';
import { CheckDetector } from '../../../src/adapters/checks/detect.ts';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { UserError } from '../../../src/engine/errors.ts';
import { parseUsersYaml } from '../../../src/engine/text/yaml.ts';
import { globMatcher } from '../../../src/engine/verify/globs.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const DEFAULTS = parseSettings({}, '');
const PIECES = [
  ...['*.js', '*a', '&a ', '&a [*a]', '&a {k: *a}', '{toString: 1}', '{__proto__: {a: 1}}', '{<<: 1}', '{<<: *a}'],
  ...['!!binary x', '!!set {a}', '!!omap [a]', '!x ', '!!int z', '? [a]', '.inf', '~', '[', ']', '{', '}', ', ', ': '],
  ...['"', "'", '|', '%YAML 9', '\n', '\n  ', '- ', '---', 'a', '1', '[[]]', '""', '!!timestamp 2001-01-01'],
];
const value = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join(''));

function refusesOrReads(read) {
  try {
    read();
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
  }
}

test('no YAML makes a reader fail with anything but a message for the user', () => {
  const folder = writeFiles(temporaryFolder(), {
    'package.json': '{"scripts":{"test":"node --test"}}',
    'packages/a/package.json': '{"scripts":{"test":"node --test"}}',
  });
  const property = fc.property(value, fc.constantFrom('paths', 'after', 'allow', 'verify'), (text, key) => {
    for (const settings of [text, `retry: ${text}`, `checklist:\n  rules: [{match: a, ${key}: ${text}}]`])
      refusesOrReads(() => parseSettings(parseUsersYaml(settings, 'agy-runner.yaml'), 'agy-runner.yaml'));
    for (const list of [`- [ ] Add one <!-- runner ${key}: ${text} -->`, `---\n${text}: ${text}\n---\n- [ ] Add one`])
      refusesOrReads(() => parseChecklist(list, 'tasks.md', DEFAULTS.checklist));
    writeFiles(folder, {
      'pnpm-workspace.yaml': `packages:\n  - ${text}`,
      '.gitlab-ci.yml': `lint:\n  script: a\n  stage: ${text}`,
      '.github/workflows/ci.yml': `on: pull_request\njobs:\n  a:\n    if: ${text}`,
    });
    expect(readCi(folder).steps.length).toBeLessThan(2);
    expect(new CheckDetector(folder, DEFAULTS).detect().length).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 25, numRuns: 300 });
});

test('a rule that would take minutes to match is refused, and an intricate one that is quick is not', () => {
  const parseWith = (match) =>
    parseChecklist('- [ ] Add the pagination controls to the customer orders page now.\n', 'tasks.md', {
      ...DEFAULTS.checklist,
      rules: [{ match, skip: true }],
    });
  expect(parseWith(String.raw`^(\w+ )+now\.$`).tasks[0].status).toBe('skipped');
  expect(() => parseWith(String.raw`^(\w+\s?)+:$`)).toThrow(/of checklist\.rules takes over 2 seconds/);
});

test('so is a glob', () => {
  expect(globMatcher(['src/**/*.{a,b}*.*'])('src/x/y.a.js')).toBe(true);
  expect(() => globMatcher([`${'*a'.repeat(20)}b`])('a'.repeat(80))).toThrow(/takes over 2 seconds/);
  expect(() => globMatcher(['a'.repeat(70_000)])('a')).toThrow(UserError);
});
