import { expect, test } from 'vitest';
import { seatbelt } from '../../../src/adapters/sandbox/seatbelt.ts';

const PROJECT = '/Users/a "b")(allow default';

/** The lines of the profile for a project, with each parameter replaced by its value. */
function profileFor(...rules) {
  const { argv } = seatbelt({ argv: ['agy', '-p'], cwd: PROJECT, env: {} }, rules);
  const values = Object.fromEntries(argv.filter((word) => word.startsWith('PATH_')).map((word) => word.split('=')));
  return { argv, lines: argv[2].replace(/\(param "(\w+)"\)/g, (_, name) => `<${values[name]}>`).split('\n') };
}

test('the profile holds no path, so that no name is read as a rule', () => {
  const { argv } = profileFor({ path: PROJECT, access: 'writable' });
  expect(argv[2]).not.toContain('allow default');
  expect(argv.slice(3)).toEqual(['-D', `PATH_0=${PROJECT}`, 'agy', '-p']);
});

test('it denies what it does not name, and names neither Apple events nor opening programs', () => {
  const { lines } = profileFor();
  expect(lines.slice(0, 2)).toEqual(['(version 1)', '(deny default)']);
  expect(lines.join('\n')).not.toMatch(/appleevent|lsopen|\(allow mach-lookup\)/);
});

test('a later rule overrides an earlier one, and no folder above a guarded one can be renamed', () => {
  const { lines } = profileFor({ path: PROJECT, access: 'writable' }, { path: `${PROJECT}/.git`, access: 'readOnly' });
  expect(lines.filter((line) => line.includes('<'))).toEqual([
    `(allow file-read* file-write* (subpath <${PROJECT}>))`,
    `(allow file-read* (subpath <${PROJECT}/.git>))`,
    `(deny file-write* (subpath <${PROJECT}/.git>))`,
    `(deny file-write-unlink (literal <${PROJECT}>))`,
    '(deny file-write-unlink (literal </Users>))',
  ]);
});

test('a hidden socket cannot be connected to', () => {
  const { lines } = profileFor({ path: '/var/run/docker.sock', access: 'hidden' });
  expect(lines).toContain('(deny network-outbound (remote unix-socket (subpath </var/run/docker.sock>)))');
});
