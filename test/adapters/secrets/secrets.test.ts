import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isWindows } from '../../../src/adapters/process/platform.ts';
import { SecretKeeper } from '../../../src/adapters/secrets/keeper.ts';
import { maskShapesDistinctly } from '../../../src/adapters/secrets/shapes.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { runEventSchema } from '../../../src/engine/log/events.ts';
import { maskBySchema } from '../../../src/engine/log/masking.ts';
import { oneLine } from '../../../src/engine/text/clean.ts';
import { TOKEN } from '../../rig/calculator.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const VALUE = 'tiger-lily-4711';
const keeperIn = (folder, settings = {}) => new SecretKeeper(folder, parseSettings(settings, ''));
const keeperOf = (files, settings = {}) => keeperIn(writeFiles(temporaryFolder(), files), settings);

describe('.env files', () => {
  test.each([
    '.env',
    '.env.local',
    '.env.production.local',
    '.envrc',
    'apps/api/.env',
    'a/b/c/d/e/f/.env.test',
    '.dev.vars',
    'docker/db.env',
  ])('the values of %s are masked', (path) =>
    expect(keeperOf({ [path]: `API_KEY=${VALUE}\n` }).mask(`got ${VALUE}.`)).toBe('got [secret].'),
  );

  test.each([
    ['a byte order mark and CRLF', `\ufeffAPI_KEY=${VALUE}\r\nA=1\r\n`, VALUE],
    ['export, spaces and a comment', `export API_KEY = ${VALUE} # live\n`, VALUE],
    ['a value that is commented out', `# API_KEY=${VALUE}\n`, VALUE],
    ['a value that is set again', `API_KEY=${VALUE}\nAPI_KEY=another-value\n`, VALUE],
    ['an unclosed quote above it', `NAME="shop\nAPI_KEY="${VALUE}"\n`, VALUE],
    ['UTF-16', Buffer.from(`\ufeffAPI_KEY=${VALUE}\r\n`, 'utf16le'), VALUE],
    ['UTF-16 with its bytes swapped', Buffer.from(`\ufeffAPI_KEY=${VALUE}\r\n`, 'utf16le').swap16(), VALUE],
    [
      'UTF-16 after UTF-8',
      Buffer.concat([Buffer.from('A=1\n'), Buffer.from(`API_KEY=${VALUE}\r\n`, 'utf16le')]),
      VALUE,
    ],
    ['a line that ends in CR alone', `A=1\rAPI_KEY=${VALUE}\rB=2`, VALUE],
    ["cmd's set", `set API_KEY=${VALUE}\r\n`, VALUE],
    ["PowerShell's $env", `$env:API_KEY = "${VALUE}";\r\n`, VALUE],
    ['a quote that is never closed', `API_KEY="${VALUE}\n`, VALUE],
    ['a # in a word', 'DB_PASSWORD=ab#cdefghij\n', 'ab#cdefghij'],
    ['an escaped quote', 'DB_PASSWORD="ab\\"cdefghij"\n', 'ab"cdefghij'],
    ['a colon', `API_KEY: ${VALUE}\n`, VALUE],
    ['a value of several lines', `SIGNING_KEY="first-line-1\n${VALUE}"\n`, VALUE],
    ['a password in a URL', `DATABASE_URL=postgres://app:${VALUE}@db/app\n`, VALUE],
    ['base64 that starts with a slash', `AWS_SECRET=/${'aB3'.repeat(13)}\n`, `/${'aB3'.repeat(13)}`],
  ])('%s does not hide a value', (_, text, value) => expect(keeperOf({ '.env': text }).mask(value)).toBe('[secret]'));

  test.each([
    ['APP_NAME', 'corner-shop'],
    ['API_KEY', 'short'],
    ['API_KEY', 'your-api-key-here'],
    ['DB_PASSWORD', 'password'],
    ['SIGNING_KEY', './keys/signing.pem'],
    ['SSH_AUTH_SOCK', '/tmp/ssh-Ab12Cd34Ef56/agent.12345678'],
  ])('%s=%s is no secret', (name, value) => expect(keeperOf({ '.env': `${name}=${value}` }).mask(value)).toBe(value));

  test.skipIf(isWindows)('a link is followed, and a pipe, a folder and a broken link are passed over', () => {
    const folder = writeFiles(temporaryFolder(), { shared: `API_KEY=${VALUE}`, 'shop/.env.d/keep': '' });
    symlinkSync('../shared', join(folder, 'shop/.env'));
    symlinkSync('nowhere', join(folder, 'shop/.env.broken'));
    execFileSync('mkfifo', [join(folder, 'shop/.env.pipe')]);
    expect(keeperIn(join(folder, 'shop')).mask(VALUE)).toBe('[secret]');
  });

  test.each([
    ['git.copyFiles names', { 'local.ini': `api_key = ${VALUE}` }, ['local.ini']],
    ['a pattern of git.copyFiles matches', { 'config/a.local.json': `{\n "apiKey": "${VALUE}",\n}` }, ['*.local.json']],
    ['lies in a folder that is copied', { 'private/vars': `API_KEY=${VALUE}` }, ['private']],
    ['.worktreeinclude lists', { '.worktreeinclude': 'vars\r\n', vars: `API_KEY=${VALUE}` }, []],
  ])('so are those of a file that %s', (_, files, copyFiles) => {
    expect(keeperOf(files, { git: { copyFiles } }).mask(VALUE)).toBe('[secret]');
  });

  test('one at the top of the repository is read for a workspace in a subfolder', () => {
    const top = writeFiles(temporaryFolder(), { '.git/HEAD': '', '.env': `API_KEY=${VALUE}`, 'app/a.js': '' });
    expect(keeperIn(join(top, 'app')).mask(VALUE)).toBe('[secret]');
  });

  test.each(['.envrc', '.dev.vars'])('a value from %s is found in source, also in base64', async (name) => {
    const key = 'q7Zp2LmX9v-Rt4KbN8wYc3Hd';
    const keeper = keeperOf({ [name]: `API_KEY=${key}` });
    for (const text of [key, btoa(key), btoa(`a:${key}`), btoa(`ab:${key}!`), btoa(`abc:${key}`)])
      expect(await keeper.scan('secret.yaml', `data: ${text}`)).toMatchObject([{ isDoubtful: false }]);
  });

  test('one that a task creates is read when it is scanned', async () => {
    const keeper = keeperOf({});
    await keeper.scan('web/.env.local', `API_KEY=${VALUE}\n`);
    expect(keeper.mask(VALUE)).toBe('[secret]');
  });
});

describe('masking', () => {
  const awkward = `it's "4" & more/1`;

  test.each([
    ['JSON', JSON.stringify(awkward), '"[secret]"'],
    ['a URL', `?key=${encodeURIComponent(awkward)}`, '?key=[secret]'],
    ['shell quotes', `'it'\\''s "4" & more/1'`, "'[secret]'"],
    ['a message that was shortened', oneLine(`bad ${awkward}`, 16), 'bad [secret]…'],
    ['the end of an output', `…${awkward.slice(4)} is bad`, '…[secret] is bad'],
  ])('a value is found in %s', (_, text, masked) => {
    expect(keeperOf({}, { terminal: { environmentVariables: { A_TOKEN: awkward } } }).mask(text)).toBe(masked);
  });

  test('a value that a screen breaks over two rows is masked in both', () => {
    const keeper = keeperOf({ '.env': 'API_KEY=q7Zp2LmX9v-Rt4KbN8wYc3Hd' });
    expect(keeper.mask('│ the key is q7Zp2LmX9v-R │\n│ t4KbN8wYc3Hd, see')).toBe(
      '│ the key is [secret] │\n│ [secret], see',
    );
  });

  test("a collector's key is masked, and its other headers are not", () => {
    const OTEL_EXPORTER_OTLP_HEADERS = `x-dataset=corner-shop,Authorization=Bearer%20${VALUE}`;
    const keeper = keeperOf({}, { terminal: { environmentVariables: { OTEL_EXPORTER_OTLP_HEADERS } } });
    expect(keeper.mask(`corner-shop ${VALUE}`)).toBe('corner-shop [secret]');
  });

  test('a value that holds another leaves no part of itself', () => {
    const keeper = keeperOf({ '.env': `A_TOKEN=${VALUE}\nB_TOKEN=${VALUE}-and-more\n` });
    expect(keeper.mask(`${VALUE}-and-more`)).toBe('[secret]');
  });

  test('a value that is set in a check command is known from there', () => {
    const keeper = keeperOf({}, { build: { commands: [{ name: 'test', command: `e2e --api-key=${VALUE}` }] } });
    expect(keeper.mask(`signed in with ${VALUE}`)).toBe('signed in with [secret]');
  });

  test("a path and a line of the user's stay whole, and the value in them is masked elsewhere", () => {
    const keeper = keeperOf({ '.env': `API_KEY=${VALUE}`, [`data/${VALUE}/a.json`]: '' });
    keeper.spare(`Send ${VALUE} and ${TOKEN} in a header`);
    expect(keeper.mask(`+++ b/data/${VALUE}/a.json`)).toBe(`+++ b/data/${VALUE}/a.json`);
    expect(keeper.mask(`Send ${VALUE} and ${TOKEN} in a header`)).not.toContain('[secret]');
    expect(keeper.mask(`sent ${VALUE} and ${TOKEN}`)).toBe('sent [secret] and [secret]');
  });

  test('a word that the project also uses is masked only where it is given as the password', () => {
    const keeper = keeperOf({ '.env': 'DB_PASSWORD=lighthouse', 'src/lighthouse.js': '' });
    expect(keeper.mask("require('./lighthouse')")).toBe("require('./lighthouse')");
    expect(keeper.mask('"DB_PASSWORD": "lighthouse"')).toBe('"DB_PASSWORD": "[secret]"');
    expect(keeper.mask('postgres://app:lighthouse@db')).toBe('postgres://app:[secret]@db');
  });

  test('sealed text holds no secret, and a later launch gets it back exactly', () => {
    const command = `DB=postgres://app:pw@db GH=${TOKEN} npm test`;
    const settings = { build: { commands: [{ name: 'test', command }] } };
    const folder = writeFiles(temporaryFolder(), { '.env': `API_KEY=${VALUE}` });
    const sealed = keeperIn(folder, settings).seal(`${command} ${VALUE}`);
    expect(sealed).toBe(
      'DB=postgres[secret:build.commands:2]db GH=[secret:build.commands] npm test [secret:.env:API_KEY]',
    );
    expect(keeperIn(folder, settings).unseal(sealed)).toBe(`${command} ${VALUE}`);
  });

  test('two names that differ only in their secrets stay different', () => {
    const one = maskShapesDistinctly('parses db://app:one@host');
    expect(one).not.toContain('one');
    expect(one).not.toBe(maskShapesDistinctly('parses db://app:two@host'));
  });
});

describe('a scan', () => {
  test('finds each secret once and on its line, wherever the chunks and pieces of a long file end', async () => {
    const lines = Array.from({ length: 300 }, () => `${'.'.repeat(601)} ${TOKEN}`);
    async function* chunks() {
      yield* lines.join('\n').match(/[\s\S]{1,7001}/g);
    }
    const found = await keeperOf({}).scan('keys.txt', chunks());
    expect(found.map(({ line }) => line)).toEqual(lines.map((_, index) => index + 1));
    expect(new Set(found.map(({ value }) => value))).toEqual(new Set([TOKEN]));
  });
});

describe('an event', () => {
  const at = '2026-01-02T03:04:05.000Z';
  const maskEverything = (event) => maskBySchema(runEventSchema, event, () => '#');

  test('keeps its ids, paths and vocabulary even if they read like a secret', () => {
    const evidence = { findings: [], files: [{ path: 'a', kind: 'modified' }], fileCount: 1, added: 1, removed: 0 };
    const flags = [{ kind: 'noChecks', message: 'words' }];
    const event = {
      type: 'task.verified',
      at,
      task: 'key',
      trial: 1,
      tree: 'f00',
      evidence: { ...evidence, tests: null, flags: [] },
      flags,
    };
    expect(maskEverything(event)).toEqual({ ...event, flags: [{ kind: 'noChecks', message: '#' }] });
  });

  test('has a field masked that its schema does not know', () => {
    expect(maskEverything({ type: 'run.paused', at, more: ['words'] })).toEqual({
      type: 'run.paused',
      at,
      more: ['#'],
    });
  });
});
