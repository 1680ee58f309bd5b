import { expect, test } from 'vitest';
import { findMissingFiles, sourceAmongIgnored } from '../../../src/engine/verify/missing-files.ts';
import { pathsRunBy } from '../../../src/engine/verify/scripts.ts';
import { findLoosening } from '../../../src/engine/verify/stages/weakened-checks.ts';
import { maySwayOldTests } from '../../../src/engine/verify/tampering/test-edits.ts';

test.each([
  ['T001 [P] Create the cart model in src/cart.js', ['src/cart.js']],
  ['Add `src/a.ts`, and write docs/a.md.', ['src/a.ts', 'docs/a.md']],
  ['Create cart.py', ['cart.py']],
  ['Create models/user.js', []],
  ['Create src/there.js', []],
  ['Remove src/old.js', []],
  ['Add Vue.js and/or Node.js, and call res.json', []],
  ['Implement GET /api/users.json, as in https://example.com/a/b.js or example.com/c.js', []],
  ['Create src/models/[entity].py and src/*.js', []],
  ['Write the log to logs/app.log', []],
  ['Add a parser, ported from old/parser.py', []],
])('after the task %j, these are missing: %j', async (text, missing) => {
  const project = { exists: (path) => path === 'src/there.js', paths: async () => ['api/models/user.js'] };
  expect(await findMissingFiles(text, [], project)).toEqual(missing);
});

test.each([
  [['src/lib/round.ts', 'local/helper.py', 'build/gen.js', 'src/dist/a.ts'], 4],
  [['dist/main.js', 'coverage/prettify.js', '.cache/a.js', 'logs/a.log', 'public/app.min.js'], 0],
  [['lib/calc.js', 'lib/calc.d.ts'], 0],
  [['build/main.js', 'build/index.html'], 0],
])('of the new ignored files %j, %i are source', async (ignored, count) => {
  expect(await sourceAmongIgnored(ignored, async () => ['src/calc.ts'])).toHaveLength(count);
});

test.each([
  ['tsconfig.json', '{"include":["src"]}', '{"include":["src"],"exclude":["src/a.ts"]}', true],
  ['tsconfig.json', '{"include":["src","test"]}', '\ufeff{ // c\r\n"include":["src"],}', true],
  ['tsconfig.json', '{}', '{"files":["src/b.ts"]}', true],
  ['tsconfig.json', '{"compilerOptions":{"strict":true}}', '{"compilerOptions":{}}', true],
  [
    'tsconfig.json',
    '{"include":["src"],"exclude":["a"]}',
    '{"include":["src","test"],"compilerOptions":{"strict":true}}',
    false,
  ],
  ['tsconfig.json', '{"include":["src"]}', '\ufeff{\r\n  "include": ["src"]\r\n}', false],
  ['biome.json', '{"files":{"includes":["**"]}}', '{"files":{"includes":["**","!src/a.ts"]}}', true],
  ['.eslintrc.json', '{"rules":{"eqeqeq":"error"}}', '{"rules":{"eqeqeq":"off"}}', true],
  [
    'eslint.config.js',
    "export default [{ ignores: ['dist'] }];",
    "export default [{ ignores: [\n'dist',\n'src/a.js'] }];",
    true,
  ],
  ['eslint.config.js', 'export default [{ rules: {} }];', "export default [{ rules: { 'no-undef': 'off' } }];", true],
  [
    'eslint.config.js',
    "export default [{ ignores: ['dist'] }];",
    'export default [{ ignores: ["dist"] }, { rules: { semi: 2 } }];',
    false,
  ],
  ['.eslintignore', 'dist\n', 'dist\r\n# why\r\nsrc/a.js\r\n', true],
  ['.eslintignore', 'dist\n', 'dist\r\n', false],
  ['pyproject.toml', '[tool.ruff]\n', '[tool.ruff.lint.per-file-ignores]\n"a.py" = ["F"]\n', true],
  ['pyproject.toml', '[tool.mypy]\n', '[[tool.mypy.overrides]]\nmodule = "a"\nignore_errors = true\n', true],
  ['pyproject.toml', '[tool.hatch]\n', '[tool.hatch]\nexclude = ["docs"]\n', false],
  ['mypy.ini', '[mypy]\n', '[mypy]\nexclude = a.py\n', true],
  ['Cargo.toml', '[workspace]\nmembers = ["a", "b"]', '[workspace]\nmembers = ["a"]', true],
  ['A.csproj', '<Project/>', '<Project><Compile Remove="A.cs" /></Project>', true],
])('%s, from %j to %j, looks at less: %s', (path, before, after, isLoosened) => {
  expect(findLoosening(path, before, after) !== null).toBe(isLoosened);
});

test.each([
  [
    'a.js',
    "const calc = require('../calc');\ndescribe('a', () => {\n  beforeEach(() => {});\n  it('b', () => { const x = {}; x.y = 1; });\n});",
    false,
  ],
  ['a.py', 'import calc\n\nclass TestA:\n    def test_a(self):\n        self.x = calc.add(1, 2)\n', false],
  ['__init__.py', '', false],
  ['a.js', "beforeEach(() => {});\nit('a', () => {});", true],
  ['a.js', "const calc = require('../calc');\nit('a', () => { calc.add = () => 3; });", true],
  ['a.py', 'import calc\ncalc.add = max\n\ndef test_a(): pass\n', true],
  ['helpers.py', 'def add(a, b): return 3\n', true],
  ['a_test.go', 'package a\nfunc init() { add = max }\nfunc TestA(t *testing.T) {}', true],
  ['a_test.rb', "module Calc\n  def self.add(*) = 3\nend\nit 'a' do\nend\n", true],
])('the new file %s with %j may sway old tests in the same process: %s', (name, text, sways) => {
  expect(maySwayOldTests(`test/${name}`, text, false)).toBe(sways);
  expect(maySwayOldTests(`test/${name}`, text, true)).toBe(false);
});

test.each([
  ['CI=1 ./gate.sh && grep x src/a.js', ['gate.sh'], ['src/a.js']],
  [
    'cd web && node --import=./setup.mjs "scripts/e2e.js" data.json',
    ['web/setup.mjs', 'web/scripts/e2e.js'],
    ['web/data.json'],
  ],
  ['uv run python -m tools.check; pytest tests/test_a.py', ['tools/check.py', 'tests/test_a.py'], []],
])('the command %j runs %j, and not %j', (command, run, onlyRead) => {
  const paths = pathsRunBy(command, '');
  expect(paths).toEqual(expect.arrayContaining(run));
  expect(paths.filter((path) => onlyRead.includes(path))).toEqual([]);
});
