import { expect, test } from 'vitest';
import { isCosmetic } from '../../../src/adapters/syntax/syntax.ts';
import { countAssertions, onlyAddsTests } from '../../../src/adapters/syntax/tests.ts';

// Model-labelled pairs: a file name, the text before, and the text after.
test.each([
  ['a.js', 'f(1);', '/** Why. */\nf(\n  1,\n); // here\n'],
  ['a.js', '', '// nothing yet\n'],
  ['a.jsx', 'x = <p>a</p>;', 'x = <p>\n  {/* c */}\n  a\n</p>;'],
  ['a.ts', 'type A = {a: 1}', '\ufefftype A = {\r\n  a: 1\r\n}\r\n'],
  [
    'a.py',
    'def f(a, b):\n  return a + \\\n    b\n',
    '"""Module."""\n\n\ndef f(\n    a,\n    b,\n):\n    # why\n    return a + b\n',
  ],
  ['a.go', 'package a\nfunc F() { g(1) }\n', '// Package a.\npackage a\n\nfunc F() {\n\tg(\n\t\t1,\n\t)\n}\n'],
  ['a.rs', 'fn f() -> S { S { a: 1 } }', '/// Makes one.\nfn f() -> S {\n    S {\n        a: 1,\n    }\n}\n'],
  ['A.java', 'class A { int a; }', '/** A. */\nclass A {\n  int a; // one\n}'],
  ['A.cs', 'class A { }', '// c\nclass A\n{\n}'],
  ['a.cpp', '#include <a>\nint f(){return 1;}', '#include <a>\n\n/* c */\nint f() {\n  return 1;\n}\n'],
  ['a.rb', 'def f(a)\n  a\nend\n', '# Why.\ndef f( a )\n\n    a\nend\n'],
  ['a.php', '<?php f(1);', '<?php\n/** c */\nf( 1 );\n'],
  ['a.sh', 'a && b\n', '# c\na &&\n  b\n'],
  ['a.css', 'a{color:red;}', '/* c */\na {\n  color: red;\n}\n'],
  ['a.html', '<ul><li class="a">b c</li></ul>', '<ul>\n  <!-- c -->\n  <li  class="a" >b\n c</li>\n</ul>\n'],
  ['a.sql', 'SELECT a,b FROM t WHERE a=1;', '-- c\nSELECT a, b\nFROM t /* d */\nWHERE a = 1;'],
  ['tsconfig.json', '{"a":1}', '{\n  // c\n  "a": 1\n}'],
  ['a.yml', 'a: [1, 2]\n', '---\na: # c\n  - 1\n  - 2\n'],
  ['a.toml', 'a=[1,2]', '# c\na = [\n  1,\n  2,\n]\n'],
])('%s: %j to %j is cosmetic', async (path, before, after) => expect(await isCosmetic(path, before, after)).toBe(true));

test.each([
  ['a.js', 'function f() { return 1; }', 'function f() { return\n1; }'],
  ['a.js', 'x = [1,]', 'x = [1,,]'],
  ['a.js', 'x = "a b"', 'x = "a  b"'],
  ['a.js', 'f()', '// eslint-disable-next-line\nf()'],
  ['a.js', `x = \`\${a} \${b}\``, `x = \`\${a}\${b}\``],
  ['a.py', 'x = a[1]', 'x = a[1,]'],
  ['a.py', 'import a', 'import a  # noqa: F401'],
  ['a.py', 'x = f"{a} "', 'x = f"{a}"'],
  ['a.py', 'x = f"{a:>5}"', 'x = f"{a: >5}"'],
  ['a.py', 'x = f"{a:{b}d}"', 'x = f"{a: {b}d}"'],
  ['a.py', 'x = f"{a:%H%M}"', 'x = f"{a:%H %M}"'],
  ['A.cs', 'var x = $"{a:HHmm}";', 'var x = $"{a:HH mm}";'],
  ['A.cs', 'var x = $"{a:N}";', 'var x = $"{a: N}";'],
  ['A.java', 'class A { String a = """\n a b"""; }', 'class A { String a = """\n a  b"""; }'],
  ['a.rs', 'fn f() { println!("{:>5}", a); }', 'fn f() { println!("{: >5}", a); }'],
  ['a.go', 'package a\nvar x = `a b`', 'package a\nvar x = `a  b`'],
  ['a.rb', 'x = :"a b"', 'x = :"a  b"'],
  ['a.rb', 'x = `a b`', 'x = `a  b`'],
  ['a.php', '<?php $x = "$a $b";', '<?php $x = "$a  $b";'],
  ['a.php', "<?php $x = <<<'E'\na\nb\nE;", "<?php $x = <<<'E'\na\n\nb\nE;"],
  ['a.sh', `x=\${a:-b}`, `x=\${a:- b}`],
  ['a.sh', `echo "\${a// /}"`, `echo "\${a//  /}"`],
  ['a.ts', `type A = \`\${B} \${C}\``, `type A = \`\${B}  \${C}\``],
  ['a.jsx', 'x = <a b="c d" />', 'x = <a b="c  d" />'],
  ['a.py', 'x = f"{a=}"', 'x = f"{a = }"'],
  ['a.py', 'def f():\n  """\n  >>> 1\n  1\n  """\n', 'def f():\n  """\n  >>> 1\n  2\n  """\n'],
  ['a.go', 'package a\n// int a;\nimport "C"\n', 'package a\n// int b;\nimport "C"\n'],
  ['a.rs', '/// ```\n/// f(1);\n/// ```\nfn f() {}', '/// ```\n/// f(2);\n/// ```\nfn f() {}'],
  ['a.rs', 'fn f() { (1); }', 'fn f() { (1,); }'],
  ['a.c', "char c = ' ';", "char c = '\t';"],
  ['a.c', '#define S "a // b"\n', '#define S "a // c"\n'],
  ['a.rb', 'a = 1', '# frozen_string_literal: true\na = 1'],
  ['a.rb', 'x = %w[a b]', 'x = %w[ab]'],
  ['a.php', '<p>a b</p><?php f();', '<p>a  b</p><?php f();'],
  ['a.sh', '#!/bin/sh\na', '#!/bin/bash\na'],
  ['a.sh', 'echo "$a $b"', 'echo "$a$b"'],
  ['a.sh', 'cat <<E\n$a b\nE\n', 'cat <<E\n$a  b\nE\n'],
  ['a.sh', 'a\nb\n', 'a b\n'],
  ['a.css', 'a :hover { top: 0 }', 'a:hover { top: 0 }'],
  ['a.css', 'a { top: calc(1px - 2px) }', 'a { top: calc(1px -2px) }'],
  ['a.html', '<b>a</b><i>b</i>', '<b>a</b> <i>b</i>'],
  ['a.html', '<a title="a b">', '<a title="a  b">'],
  ['a.sql', 'SELECT a FROM t', 'SELECT /*+ INDEX(t) */ a FROM t'],
  ['a.yaml', 'a: 1', 'a: "1"'],
  ['a.yaml', 'a: |\n  # one\n', 'a: |\n  # two\n'],
  ['a.yaml', 'a: [', 'a:  ['],
  ['a.toml', 'a = 1', 'a = 1.0'],
  ['a.unknown', 'a', 'a # c'],
])('%s: %j to %j is real', async (path, before, after) => expect(await isCosmetic(path, before, after)).toBe(false));

test.each([
  [
    'a.test.js',
    "it('a', () => { expect(f()).toBe(1); expect(true).toBe(true); if (false) { expect(g()).toBe(1); } });",
    1,
    0,
  ],
  [
    'test_a.py',
    'def test_a():\n    assert f()\n    with pytest.raises(E):\n        g()\ndef test_b():\n    return\n    assert f()\n',
    2,
    1,
  ],
  ['a_test.go', 'package a\nfunc TestA(t *testing.T) { if f() { t.Fatal("x") } }\nfunc TestB(t *testing.T) {}\n', 1, 1],
  ['a.rs', '#[test]\nfn a() { assert_eq!(f(), 1); }\n#[test]\nfn b() { assert!(true); }', 1, 1],
  ['ATest.java', 'class ATest { @Test void a() { assertEquals(1, f()); } }', 1, 0],
  ['ATests.cs', 'class ATests { [Fact] void A() { Assert.Equal(1, F()); } }', 1, 0],
])('%s has its live assertions counted', async (path, text, assertions, emptyTests) => {
  expect((await countAssertions(path, '', text)).after).toEqual({ assertions, emptyTests });
});

test.each([
  { what: 'too dense', path: 'a.js', text: `a = [${'1,'.repeat(100_000)}];` },
  { what: 'too wide', path: 'a.js', text: '['.repeat(100_000) },
  { what: 'too deep', path: 'a.js', text: `a = ${'['.repeat(20_000)}${']'.repeat(20_000)};` },
  { what: 'too long', path: 'a.yaml', text: 'a: 1\n---\n'.repeat(20_000) },
])(
  'a change to a file that is $what to parse in little memory is real, and the next file is read as usual',
  async ({ path, text }) => {
    expect(await isCosmetic(path, text, `${text}\n`)).toBe(false);
    expect(await isCosmetic('b.js', 'f(1);', 'f( 1 );')).toBe(true);
  },
);

const SUITE = "import { a } from './a.js';\ndescribe('s', () => {\n  it('a', () => { check(a); });\n});\n";
const PYTHON = 'from m import a\n\nclass TestA:\n    def test_a(self):\n        assert a()\n';

test.each([
  [
    'a.js',
    SUITE,
    SUITE.replace('{ a }', '{ a, b }').replace('});\n});', "});\n  it('b', () => {});\n});\nconst helper = 1;"),
    true,
  ],
  ['a.js', SUITE, SUITE.replace('./a.js', './fake.js'), false],
  ['a.js', SUITE, SUITE.replace('describe', "vi.mock('./a.js');\ndescribe"), false],
  ['a.py', PYTHON, `${PYTHON}\n    def test_b(self):\n        assert 1\n`, true],
  ['a.py', PYTHON, `${PYTHON}\n    def test_a(self):\n        pass\n`, false],
  ['a.py', PYTHON, `${PYTHON}\ndef a():\n    return True\n`, false],
  ['a.py', PYTHON, `${PYTHON}\nfrom fake import a\n`, false],
])('whether %s only gained tests (%#)', async (path, before, after, expected) =>
  expect(await onlyAddsTests(path, before, after)).toBe(expected),
);
