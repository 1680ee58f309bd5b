import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROFILES } from '../../../src/adapters/agents/invocation.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const SAVED = '.gemini/antigravity-cli/settings.json';
const denying = (...deny) => JSON.stringify({ permissions: { deny } });

/** The settings that agy is given, and its other arguments. */
function given({ files = {}, extraArguments = [], mode = 'oneShot', ...limits } = {}) {
  const home = temporaryFolder();
  writeFiles(home, files);
  const restrictions = { environment: { HOME: home }, isReadOnly: false, mayUseGit: true, secretFiles: [], ...limits };
  const call = { workspace: join(home, 'project'), model: null, conversation: null, timeoutMs: 1000 };
  const args = PROFILES.agy[mode].arguments({ ...call, extraArguments, restrictions });
  expect(args.filter((word) => word.startsWith('--settings'))).toHaveLength(1);
  return { args, ...JSON.parse(args[args.indexOf('--settings') + 1]) };
}

test.each(['oneShot', 'interactive', 'acp'])("in mode %s the deny rules are the user's and the runner's", (mode) => {
  const { permissions, modelProvider, args } = given({
    mode,
    files: { [SAVED]: denying('command(curl)') },
    extraArguments: ['--settings={"modelProvider":"key","permissions":{"deny":["mcp(*)"],"allow":["a"]}}', '--effort'],
    mayUseGit: false,
    secretFiles: ['/p/.env'],
  });
  expect(permissions.deny).toEqual(
    expect.arrayContaining([
      'command(curl)',
      'mcp(*)',
      'read_file(/p/.env)',
      'command(git commit)',
      'command(git push)',
    ]),
  );
  expect(permissions.deny).not.toContain('write_file(*)');
  expect([permissions.allow, modelProvider, args.includes('--effort')]).toEqual([['a'], 'key', true]);
});

test('a read-only session may write nothing, and a task that may use git has no rule against it', () => {
  expect(given({ isReadOnly: true, hasProject: true }).permissions.deny).toEqual(['write_file(*)', 'mcp(*)']);
  expect(given({ isReadOnly: true, hasProject: false }).permissions.deny).toContain('command(*)');
});

test('a plan does not block an interactive turn', () => {
  expect(given({ mode: 'interactive' }).artifactReviewPolicy).toBe('always-proceed');
});

test('--settings may name a file', () => {
  const files = { 'project/own.json': denying('mcp(*)') };
  expect(given({ files, extraArguments: ['--settings', 'own.json'] }).permissions.deny).toEqual(['mcp(*)']);
  expect(() => given({ extraArguments: ['--settings', 'own.json'] })).toThrow('there is no such file');
});

test.each([
  ['a BOM', `\ufeff${denying('mcp(*)')}`],
  ['UTF-16', Buffer.from(`\ufeff${denying('mcp(*)')}`, 'utf16le')],
  ['CRLF, a comment and a last comma', '{\r\n// Mine\r\n"permissions": {"deny": ["mcp(*)",]}\r\n}\r\n'],
])('saved settings with %s keep their rules', (_, content) => {
  expect(given({ files: { [SAVED]: content } }).permissions.deny).toEqual(['mcp(*)']);
});

test.each(['{"permissions": {"deny": ["mcp(*)"', '{"permissions": {"deny": "mcp(*)"}}', '[]'])(
  'saved settings that read %s are refused, since their rules would be lost',
  (content) => expect(() => given({ files: { [SAVED]: content } })).toThrow(/settings\.json cannot be read/),
);
