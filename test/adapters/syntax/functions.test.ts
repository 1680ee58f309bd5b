import { describe, expect, test } from 'vitest';
import { decidingLiterals, newFunctions, rewriteBodies } from '../../../src/adapters/syntax/functions.ts';

const namesOf = async (path, before, after) => (await newFunctions(path, before, after)).map(({ name }) => name);
const squeezed = (text) => text?.replace(/\s+/g, ' ').trim() ?? null;

test.each([
  [
    'a.js',
    'exports.add = (a, b) => a + b;',
    'exports.add = (a, b) => b + a;\nexports.mul = function (a, b) { return a * b; };',
    ['mul'],
  ],
  ['a.js', 'class A { one() {} }', 'class A { one() {} two() {} }\nclass B { one() {} }', ['two', 'one']],
  ['a.js', '', 'function outer() { const inner = () => 1; return inner; }', ['outer']],
  ['a.js', '(function () { function a() {} })();', '(function () { function a() {} function b() {} })();', ['b']],
  ['a.js', "app.get('/a', () => 1);", "app.get('/b', () => 2);\napp.get('/a', () => 3);", ['']],
  [
    'a.py',
    'class A:\n    def one(self): pass\n',
    'class A:\n    def one(self): pass\n    @property\n    def two(self): return 2\n',
    ['two'],
  ],
  [
    'a.go',
    'package a\nfunc (a *A) Len() int { return 1 }',
    'package a\nfunc (b *A) Len() int { return 2 }\nfunc (b B[T]) Len() int { return 3 }',
    ['Len'],
  ],
  ['a.rs', '', 'fn a() {}\n#[cfg(test)]\nmod tests {\n    fn helper() {}\n}', ['a']],
  [
    'A.java',
    'class A { int f(int a) { return 1; } }',
    'class A { int f(long a) { return 2; } int f(int a) { return 3; } }',
    ['f'],
  ],
  ['a.c', '', 'static int *make(int size) { return 0; }', ['make']],
])('in %s, the new functions are told from the old', async (path, before, after, names) => {
  expect(await namesOf(path, before, after)).toEqual(names);
});

describe('a new function is emptied so that it returns, and still compiles', () => {
  test.each([
    ['a.js', 'export const f = (a) => ({ a });', 'export const f = (a) => { return; };'],
    [
      'a.ts',
      'const f = (a: number): number => a;',
      'const f = (a: number): number => { if ("".length === 0) return undefined as never; { return a; } };',
    ],
    ['a.py', 'def f(a):\n    """>>> f(1)"""\n    return a\n', 'def f(a): """>>> f(1)""" return'],
    ['a.py', 'def f(a): yield a\n', 'def f(a): return; yield'],
    [
      'a.go',
      'package a\nfunc F() (*T, error) { return g() }',
      'package a func F() (*T, error) { if true { var zero0 *T var zero1 error return zero0, zero1 } return g() }',
    ],
    ['a.go', 'package a\nfunc F() (n int) { return 1 }', 'package a func F() (n int) { if true { return } return 1 }'],
    [
      'a.rs',
      'fn f() -> io::Result<Vec<u8>> { g() }',
      'fn f() -> io::Result<Vec<u8>> { if true { return Ok(Default::default()); } g() }',
    ],
    ['A.java', 'class A { boolean f() { return g(); } }', 'class A { boolean f() { return false; } }'],
    [
      'A.cs',
      'class A { int F() => 1; async Task G() { await H(); } }',
      'class A { int F() { return default!; } async Task G() { return; } }',
    ],
    ['a.rb', 'def f(a)\n  a + 1\nend\n', 'def f(a) nil end'],
    ['a.php', '<?php function f(): int { return 1; }', '<?php function f(): int { return 0; }'],
  ])('%s: %s', async (path, text, emptied) => {
    expect(squeezed(await rewriteBodies(path, '', text, 'functions'))).toBe(emptied);
  });

  test.each([
    ['a.rs', 'fn new() -> Self { Self {} }'],
    ['a.py', 'class A:\n  def __init__(self): self.a = 1\n'],
    ['A.cs', 'class A { bool F(out int a) { a = 1; return true; } }'],
    ['a.js', 'class A extends B { constructor() { super(1); } }'],
    ['a.lua', 'function f() return 1 end'],
  ])('or is left as it is, in %s: %s', async (path, text) => {
    expect(await rewriteBodies(path, '', text, 'functions')).toBeNull();
  });

  test.each([
    ['a.py', 'def f(a):\n    pass\n', 'def f(a):\n    return\n'],
    ['a.py', '@overload\ndef f(a: int) -> int: ...\n', '@overload\ndef f(a: int) -> int:\n return\n'],
    ['a.js', 'function f() {}', 'function f() { return; }'],
  ])('even if it is empty already, in %s: %s', async (path, text, emptied) => {
    expect(await rewriteBodies(path, '', text, 'functions')).toBe(emptied);
  });
});

test.each([
  ['a.js', 'const f = (a) => a;', 'function f(a, b) { return b; }', 'function f(a, b) { return a; }'],
  [
    'a.py',
    '\ufeffdef f(a):\r\n\treturn a\r\n',
    'def f(a):\n    "Größe 😀"\n    return -a\n',
    'def f(a): "Größe 😀" return a',
  ],
  [
    'a.go',
    'package a\nfunc F() int { return 1 }',
    'package a\nfunc F() int { return 2 }',
    'package a func F() int { if true { return func() int { return 1 }() } return 2 }',
  ],
  ['A.cs', 'class A { int F() => 1; }', 'class A { int F() { return 2; } }', 'class A { int F() => 1; }'],
])('in %s, a changed function gets its old body', async (path, before, after, restored) => {
  expect(squeezed(await rewriteBodies(path, before, after, 'functions'))).toBe(restored);
});

test('new values can be emptied, and so can one function alone', async () => {
  const text = "const fs = require('fs');\nexports.LIMIT = 5;\nexports.a = () => 1;\nexports.b = () => 2;";
  expect(await rewriteBodies('a.js', '', text, 'values')).toBe(text.replace('= 5', '= undefined'));
  const [, { id }] = await newFunctions('a.js', '', text);
  expect(await rewriteBodies('a.js', '', text, [id])).toBe(text.replace('=> 2', '=> { return; }'));
});

test.each([
  [true, 'a.js', "const f = () => { throw new Error('Not yet implemented'); };"],
  [true, 'a.ts', 'function f(): null {\n  // TODO\n  return null;\n}'],
  [true, 'a.py', 'def f():\n    """Refunds."""\n    raise NotImplementedError\n'],
  [true, 'a.py', 'def f():\n    # TODO: later\n    pass\n'],
  [true, 'a.go', 'package a\nfunc F() (int, error) { return 0, errors.New("not implemented") }'],
  [true, 'a.go', 'package a\nfunc F() { panic("TODO") }'],
  [true, 'a.rs', 'fn f() -> u8 { todo!() }'],
  [true, 'A.java', 'class A { void f() { throw new UnsupportedOperationException("Not implemented"); } }'],
  [true, 'A.cs', 'class A { int F() => throw new NotImplementedException(); }'],
  [true, 'a.rb', 'def f\n  raise NotImplementedError\nend\n'],
  [false, 'a.js', "const f = () => { throw new Error('No such user'); };"],
  [false, 'a.js', 'function f(a) {\n  // TODO: round\n  return a * 2;\n}'],
  [false, 'a.js', "const todo = () => 'todo';"],
  [false, 'a.py', 'class A(ABC):\n    def f(self):\n        raise NotImplementedError\n'],
])('is it a stub? %s, in %s: %s', async (isStub, path, text) => {
  expect(await newFunctions(path, '', text)).toMatchObject([{ isStub }]);
});

test.each([
  ['a.js', "function f(a) { log('hello'); if (a === 'x@y.z') return 42; }", ["'x@y.z'", '42']],
  ['a.py', 'def f(a):\n    if a == "abc":\n        return 7\n', ['"abc"', '7']],
  ['a.go', 'package a\nfunc F(a string) int { switch a { case "abc": return 7 }; return 8 }', ['"abc"', '7', '8']],
])('in %s, the literals that decide a result are found', async (path, text, literals) => {
  expect(await decidingLiterals(path, text)).toEqual(literals);
});
