import { expect, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

test('the git guard refuses changes to this repository and to remotes, and nothing else', async () => {
  const refused = [
    'git commit -am x',
    'git -c a.b=c -C sub reset --hard',
    'cd .. && git -C project clean -fdx',
    'git co -b x',
    'gh pr create',
    'git -C ../other push https://example.invalid/x.git',
  ];
  const allowed = [
    'git status',
    'git st',
    'git branch --list',
    'gh pr view',
    'git -C ../other commit --allow-empty -m x',
  ];
  const run = [
    'git init -q ../other',
    ...[...refused, ...allowed].map((command) => `(${command}) >/dev/null 2>>../said; echo $? >> ../codes`),
  ].join('\n');
  const project = new Project({
    git: true,
    tasks: '- [ ] Add one\n- [ ] Add two <!-- runner allow: git -->\n',
    files: { 'sub/a': '', '../bin/gh': '#!/bin/sh\n' },
    rules: [
      adds('one', { steps: [...adds('one').steps, { run }] }),
      adds('two', { steps: [...adds('two').steps, { run: 'git tag v1' }] }),
    ],
  });
  project.git('config', 'alias.co', 'checkout');
  project.git('config', 'alias.st', 'status -s');
  await project.exits(0, '--one-shot');
  expect(project.read('../codes').replaceAll('\n', '')).toBe('1'.repeat(refused.length) + '0'.repeat(allowed.length));
  expect(
    project.read('../said').match(/^agy-runner refused this: .*(leave them uncommitted|finish the task without it)/gm),
  ).toHaveLength(refused.length);
  expect(project.git('tag')).toBe('v1');
});

test("the agent's environment has no secret but its own, keeps proxies, and can turn on its sandbox", async () => {
  const env = {
    AWS_SECRET_ACCESS_KEY: 'a',
    DATABASE_URL: 'postgres://u:p@h/d',
    GEMINI_API_KEY: 'b',
    HTTPS_PROXY: 'http://u:p@127.0.0.1:9',
    EDITOR: 'vi',
    NPM_TOKEN: 'c',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-api-key=d',
  };
  const terminal = {
    sandbox: true,
    passEnvironment: ['NPM_TOKEN'],
    environmentVariables: { EXTRA: 1 },
    extraArguments: ['--effort', 'low'],
  };
  const project = new Project({ env, rules: [adds('one')], settings: { terminal } });
  await project.exits(0);
  const [{ variables, args }] = project.sessions();
  expect([...Object.keys(env), 'EXTRA'].filter((name) => variables.includes(name))).toEqual([
    'GEMINI_API_KEY',
    'HTTPS_PROXY',
    'EDITOR',
    'NPM_TOKEN',
    'EXTRA',
  ]);
  expect(args).toEqual(expect.arrayContaining(['--sandbox', '--effort']));
});
