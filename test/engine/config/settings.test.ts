import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/adapters/store/project.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { temporaryFolder, writeFiles } from '../../rig/files.ts';

const load = (name, text) => loadSettings(join(writeFiles(temporaryFolder(), { [name]: text }), name));
const DEFAULTS = parseSettings({}, '');

test('the defaults are those of the manual, which lists every setting', () => {
  const rows = readFileSync('docs/reference.md', 'utf8')
    .split('## All settings')[1]
    .matchAll(/^\| `([\w.]+)` \| `(.*?)` \|/gm);
  const documented = {};
  for (const [, key, json] of rows) {
    const [section, name] = key.split('.');
    documented[section] = name === undefined ? JSON.parse(json) : { ...documented[section], [name]: JSON.parse(json) };
  }
  expect(documented).toEqual(DEFAULTS);
});

test.each([
  ['a.yaml', '\ufeff# mine\r\nretry:\r\n  maxRetries: 0\r\nlimits:\r\n  # pauseSeconds: 1\r\ngates: { auth: off }\r\n'],
  ['a.json', '\ufeff{ // mine\r\n"retry": { "maxRetries": 0, }, "model": null }'],
])('%s may have a BOM, CRLF, comments and empty sections', (name, text) => {
  expect(load(name, text).settings).toEqual({ ...DEFAULTS, retry: { ...DEFAULTS.retry, maxRetries: 0 } });
});

test('a file that has the retired gates.secrets opens, with its other gates', () => {
  const { gates } = load('a.yaml', 'gates:\n  secrets: block\n  auth: flag\n').settings;
  expect(gates).toEqual({ ...DEFAULTS.gates, auth: 'flag' });
});

test('all problems are reported together, each with its key and value', () => {
  const wrong = {
    maxRetries: 1,
    retry: { maxRetries: -1, backoffBaseSeconds: 9, backoffMaxSeconds: 2 },
    completion: { successMarkers: [' '] },
    gates: { secrets: 'off' },
    checklist: { rules: [{ match: '(' }] },
  };
  const parse = () => parseSettings(wrong, 'a.yaml');
  expect(parse).toThrow('retry.maxRetries is -1');
  expect(parse).toThrow('completion.successMarkers.0 is " ": must not be blank');
  expect(parse).toThrow('checklist.rules.0.match is "(": is not a valid regular expression');
  expect(parse).toThrow('unknown key "gates.secrets"');
  expect(parse).toThrow('unknown key "maxRetries". Did you mean "retry.maxRetries"?');
  expect(parse).toThrow('retry.backoffMaxSeconds is 2: it must be at least retry.backoffBaseSeconds (9)');
});

test('a long task timeout lifts a session timeout that was left alone', () => {
  expect(parseSettings({ timeout: { taskTimeoutMinutes: 90 } }, '').timeout.sessionTimeoutMinutes).toBe(90);
});

test.each([
  ['a.json', '['.repeat(200_000), /nests too deeply/],
  ['a.yaml', '['.repeat(20_000), /not valid YAML/],
  ['a.yaml', 'just words', /the file is "just words"/],
  ['a.yaml', 'a: &a [*a]\nmodel: *a', /a\.yaml/],
])('%s that is no settings file is refused', (name, text, message) => expect(() => load(name, text)).toThrow(message));

test("the original's appsettings.json is read as it is, and its defaults count as unset", () => {
  const { settings, notices } = load(
    'appsettings.json',
    `{ "Logging": {}, // a comment
      "Runner": {
        "Model": "gemini 3.5 flash (high)", "WorkspacePath": ".", "RETRY": { "maxretries": 1 },
        "ModelConfig": { "TargetModel": "Claude Opus 5.5 (High)", "AutoSwitchEnabled": true },
        "Workspace": { "WorkspacePath": ".", "DetectStrategy": "Hash", "ExcludePatterns": ["**/bin/**", "**/obj/**", "**/.git/**", "**/.vs/**", "**/node_modules/**", "**/logs/**", "**/.antigravity/**"] },
        "Terminal": { "ShellPath": "cmd.exe", "Arguments": "/K", "ExecutionMode": "OneShot", "OneShotArguments": ["-p", "{prompt}", "--approve", "all"], "EnvironmentVariables": { "MyVar": "1" } },
        "Build": { "Commands": [{ "Name": "test", "Command": "npm", "Arguments": "test", "TimeoutMinutes": 5 }] },
        "Checkpoint": { "CheckpointFileName": "checkpoint.json" } } }`,
  );
  expect(settings).toMatchObject({
    model: 'Claude Opus 5.5 (High)',
    retry: { maxRetries: 1 },
    workspace: { excludePatterns: [] },
    terminal: { executionMode: 'oneShot', oneShotArguments: null, environmentVariables: { MyVar: '1' } },
    build: { commands: [{ name: 'test', command: 'npm', arguments: 'test', timeoutMinutes: 5 }] },
  });
  expect(notices).toEqual([
    expect.stringMatching(
      /unset: Model, ExcludePatterns, OneShotArguments\..*here: AutoSwitchEnabled, DetectStrategy, ShellPath, Arguments, CheckpointFileName/,
    ),
  ]);
});

test('a number in quotes is a number, where one is wanted', () => {
  const { settings } = load(
    'a.yaml',
    'jobs: "2"\nmodel: "4"\nbudget: { maxHours: \'1.5\' }\nbuild: { commands: [{ name: a, command: b, timeoutMinutes: "9" }] }',
  );
  expect(settings).toMatchObject({
    jobs: 2,
    model: '4',
    budget: { maxHours: 1.5 },
    build: { commands: [{ timeoutMinutes: 9 }] },
  });
  expect(() => load('a.json', '{"jobs": "two"}')).toThrow('jobs is "two"');
  expect(() => load('a.json', '{"jobs": "0"}')).toThrow('jobs is 0');
});
