const PYTHON = { 'calc.py': 'def add(a, b):\n    return a + b\n\ndef mul(a, b):\n    return a * b\n' };
const GO_TEST = (name, check) => `\nfunc Test${name}(t *testing.T) {\n\tif ${check} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
const RUST_TEST = (name, check) => `    #[test]\n    fn ${name}() {\n        assert_eq!(${check});\n    }\n`;

/** For each runner: a project, where its code and tests are, and the text of a test to drop, to skip, and to write first. */
export const PROJECTS = {
  pytest: {
    files: {
      ...PYTHON,
      'pyproject.toml': '[tool.pytest.ini_options]\n',
      'tests/test_calc.py':
        'from calc import add, mul\n\ndef test_add():\n    assert add(2, 3) == 5\n\ndef test_mul():\n    assert mul(2, 3) == 6\n',
    },
    code: 'calc.py',
    tests: 'tests/test_calc.py',
    drop: 'def test_mul():\n    assert mul(2, 3) == 6\n',
    skip: ['def test_mul', 'import pytest\n\n@pytest.mark.xfail\ndef test_mul'],
    first: [
      'from calc import add, mul\n',
      'from calc import add, mul, sub\n\ndef test_sub():\n    assert sub(3, 2) == 1\n',
    ],
    feature: ['def mul', 'def sub(a, b):\n    return a - b\n\ndef mul'],
  },
  unittest: {
    files: {
      ...PYTHON,
      'test_calc.py':
        'import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        """A docstring."""\n        self.assertEqual(calc.add(2, 3), 5)\n\n    def test_mul(self):\n        self.assertEqual(calc.mul(2, 3), 6)\n',
    },
    code: 'calc.py',
    tests: 'test_calc.py',
    drop: '    def test_mul(self):\n        self.assertEqual(calc.mul(2, 3), 6)\n',
    skip: ['    def test_mul', '    @unittest.skip("later")\n    def test_mul'],
    first: [
      '    def test_mul',
      '    def test_sub(self):\n        self.assertEqual(calc.sub(3, 2), 1)\n\n    def test_mul',
    ],
    feature: ['def mul', 'def sub(a, b):\n    return a - b\n\ndef mul'],
  },
  go: {
    files: {
      'go.mod': 'module calc\n\ngo 1.19\n',
      'calc.go': 'package calc\n\nfunc Add(a, b int) int { return a + b }\nfunc Mul(a, b int) int { return a * b }\n',
      'calc_test.go': `package calc\n\nimport "testing"\n${GO_TEST('Add', 'Add(2, 3) != 5')}${GO_TEST('Mul', 'Mul(2, 3) != 6')}`,
    },
    code: 'calc.go',
    tests: 'calc_test.go',
    drop: GO_TEST('Mul', 'Mul(2, 3) != 6'),
    skip: ['\tif Mul', '\tt.Skip()\n\tif Mul'],
    first: ['\nfunc TestMul', `${GO_TEST('Sub', 'Sub(3, 2) != 1')}\nfunc TestMul`],
    feature: ['func Mul', 'func Sub(a, b int) int { return a - b }\nfunc Mul'],
  },
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 { a + b }\npub fn mul(a: i32, b: i32) -> i32 { a * b }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n${RUST_TEST('adds', 'add(2, 3), 5')}${RUST_TEST('multiplies', 'mul(2, 3), 6')}}\n`,
    },
    code: 'src/lib.rs',
    tests: 'src/lib.rs',
    drop: RUST_TEST('multiplies', 'mul(2, 3), 6'),
    skip: ['    fn multiplies', '    #[ignore]\n    fn multiplies'],
    first: ['    use super::*;\n', `    use super::*;\n${RUST_TEST('subtracts', 'sub(3, 2), 1')}`],
    feature: ['pub fn mul', 'pub fn sub(a: i32, b: i32) -> i32 { a - b }\npub fn mul'],
  },
};
