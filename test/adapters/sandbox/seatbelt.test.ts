import { expect, test } from 'vitest';
import { seatbelt } from '../../../src/adapters/sandbox/seatbelt.ts';

test("Seatbelt's profile keeps the order of the rules, and holds no path", () => {
  const path = '/a "b")(allow default';
  const rules = [
    { path, access: 'writable' },
    { path: `${path}/.git`, access: 'readOnly' },
  ];
  const { argv, env } = seatbelt({ argv: ['agy', '-p'], cwd: path, env: {} }, rules);
  expect(argv[2].split('\n').slice(-2)).toEqual([
    '(allow file-read* file-write* (subpath (param "PATH_1")))',
    '(deny file-write* (subpath (param "PATH_2")))',
  ]);
  expect(argv.slice(3)).toEqual([
    '-D',
    `PATH_0=${env.TMPDIR}`,
    '-D',
    `PATH_1=${path}`,
    '-D',
    `PATH_2=${path}/.git`,
    'agy',
    '-p',
  ]);
});
