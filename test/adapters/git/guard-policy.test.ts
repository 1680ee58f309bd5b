import { expect, test } from 'vitest';
import { forgeOnlyReads, onlyReads, readGitCommand } from '../../../src/adapters/git/guard.ts';

const gitOnlyReads = (line) => onlyReads(readGitCommand(line.split(' ')));

test.each([
  'log -p',
  'stash list',
  'branch -a',
  'branch --contains x',
  'tag -l v*',
  'config user.name',
  'remote -v',
  '-C x --no-pager diff',
  'clean -nd',
  'apply x.patch',
  '--version',
])('git %s only reads', (line) => expect(gitOnlyReads(line)).toBe(true));

test.each([
  'add .',
  'stash',
  'branch x',
  'branch -D x',
  'tag v1',
  'config user.name x',
  'remote add a b',
  '-c a=b restore .',
  'apply --index x',
  'fetch',
  'constructor',
])('git %s is taken to write', (line) => expect(gitOnlyReads(line)).toBe(false));

test.each(['-R a/b pr view 1', 'api repos/a'])('gh %s only reads', (line) =>
  expect(forgeOnlyReads(line.split(' '))).toBe(true),
);

test.each(['api -X DELETE repos/a', 'api repos/a -f x=1', 'release create'])('gh %s is taken to write', (line) =>
  expect(forgeOnlyReads(line.split(' '))).toBe(false),
);
