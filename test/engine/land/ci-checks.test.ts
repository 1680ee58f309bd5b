import { expect, test } from 'vitest';
import { manifest } from '../../rig/calculator.ts';
import { calculatorInGit, workflow } from '../../rig/places.ts';

const TIDY = '! grep -rq debugger src';
const UNTIDY = { steps: [{ write: { 'src/d.js': 'debugger;\nexport const d = 1;\n' } }] };
const withCi = (scripts, commands, { files, ...more } = {}) =>
  calculatorInGit({
    ...more,
    files: { 'package.json': manifest({ test: 'node --test', ...scripts }), ...workflow(...commands), ...files },
  });

test('a script that CI runs is a check, and the prompt names it', async () => {
  const project = withCi({ 'check:format': TIDY }, ['npm ci', 'npm test', 'npm run check:format'], { rules: [UNTIDY] });
  await project.exits(2);
  expect(project.halt()).toMatchObject({
    kind: 'BuildFailed',
    reason: expect.stringContaining('check:format (CI) passed before'),
  });
  expect(project.sessions()[0].prompt).toContain('checks your work with: npm test; npm run check:format\n');
  expect(project.status().notChecked).toEqual([]);
});

test('one that fails or changes a file at the baseline is run only then, and what cannot block is not in the prompt', async () => {
  const scripts = {
    'check:links': 'exit 4',
    'check:style': 'echo more >> README.md',
    lint: 'absent-linter .',
    deploy: 'touch ../deployed',
  };
  const files = { '.github/workflows/bad.yml': 'on: [pull_request\n' };
  const project = withCi(scripts, ['npm run check:links', 'npm run check:style', 'npm run deploy'], { files });
  const { summary } = await project.exits(0);
  expect(project.events('check.started').filter(({ name }) => name.includes('(CI)'))).toHaveLength(2);
  expect([project.read('README.md'), project.exists('../deployed')]).toEqual(['# calc\n', false]);
  expect(project.sessions()[0].prompt).toContain('checks your work with: npm test\n');
  expect(project.notices()).toContain('.github/workflows/bad.yml cannot be read');
  expect(project.status().notChecked).toEqual([
    '"npm run lint" cannot run, because its program is not installed.',
    'CI runs "npm run check:links", and the runner does not, because it exited 4 before any work.',
    '"npm run check:style" is not run as a check, because it changes README.md.',
    expect.stringMatching(/^\.github\/workflows\/bad\.yml cannot be read/),
    'CI runs "npm run deploy" (.github/workflows/ci.yml), and the runner does not.',
  ]);
  expect(summary).toMatch(/Not checked\n {2}"npm run lint" cannot run[\s\S]*The report has 1 more/);
});

test('a step that a task adds to CI is not run', async () => {
  const added = {
    'package.json': manifest({ test: 'node --test', 'check:new': 'touch ../ran' }),
    ...workflow('npm run check:new'),
  };
  const project = withCi({}, ['npm test'], { rules: [{ steps: [{ write: added }] }] });
  await project.exits(0);
  expect(project.exists('../ran')).toBe(false);
});

test("a linter that turns out to rewrite files costs no edit of the user's, and is not run again", async () => {
  const project = withCi({ lint: 'sh tidy' }, ['npm test'], { files: { tidy: 'sed -i /mine/d README.md\n' } });
  project.write({ 'README.md': '# calc\nmine\n' });
  const { summary } = await project.exits(0);
  expect(project.read('README.md')).toBe('# calc\nmine\n');
  expect(summary).toMatch(/"npm run lint" is not run as a check[\s\S]*Put back README\.md in your checkout/);
});
