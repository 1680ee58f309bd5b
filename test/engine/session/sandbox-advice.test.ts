import { expect, test } from 'vitest';
import { adviceOnRefusal } from '../../../src/engine/session/sandbox-advice.ts';

test.each([
  ['/opt/work.sh: line 1: shared/f.js: Read-only file system', 'shared/f.js'],
  ["touch: cannot touch '../my notes/t': Read-only file system", '../my notes/t'],
  ["Error: EROFS: read-only file system, open '../outside/o.txt'", '../outside/o.txt'],
  ["OSError: [Errno 30] Read-only file system: '/home/u/.tool'", '/home/u/.tool'],
  ["npm error enoent ENOENT: no such file or directory, mkdir '/home/u/.npm-global'", '/home/u/.npm-global'],
  [
    'error: failed to open `/home/u/.tool/lock`\n\nCaused by:\n  Read-only file system (os error 30)',
    '/home/u/.tool/lock',
  ],
])('%s names the place', (printed, place) => {
  expect(adviceOnRefusal(printed)).toContain(`refused a write to ${place}. `);
});

test("nobody is advised to open git's folder", () => {
  expect(adviceOnRefusal("fatal: Unable to create '/p/.git/index.lock': Read-only file system")).toBe('');
});
