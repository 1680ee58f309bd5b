import { describe, expect, test } from 'vitest';
import { CALCULATOR, DIRECT, manifest } from '../rig/calculator.ts';
import { linesOf } from '../rig/files.ts';
import { branchOf, independent, testCommand } from '../rig/lanes.ts';
import { KNOWN_RED, workflow } from '../rig/places.ts';
import { adds, blocks, go, MODES, Project, working } from '../rig/project.ts';

test.each(MODES)(
  'in %s mode, agy is given a path with no dot-folder in it, and its work is in the worktree',
  async (_, flag) => {
    const rules = [{ steps: [{ run: 'echo "$PWD" > "$HOME/pwd"' }, ...adds('one').steps] }];
    const project = new Project({ git: true, rules });
    await project.exits(0, flag, '--worktree');
    const path = project.read('../pwd').trim();
    expect(path).not.toContain('/.');
    expect(project.sessions()[0].prompt).toContain(`in the project at ${path}.`);
    expect(branchOf(project).files()).toContain('one.lua');
  },
);

test("the lanes of two projects that run at once all have ports of their own, and a lane's check has its session's", async () => {
  const ports = new Project({}).path('../ports');
  const run = `echo $AGY_RUNNER_PORT > "port$AGY_RUNNER_TASK.lua"; echo $AGY_RUNNER_PORT >> ${ports}; until test $(wc -l < ${ports}) = 4; do sleep 0.05; done`;
  const contents = {
    git: true,
    tasks: independent('one', 'two'),
    rules: [{ steps: [{ run }] }],
    settings: testCommand('test $AGY_RUNNER_LANE = 0 || grep -qx $AGY_RUNNER_PORT port*.lua'),
  };
  await Promise.all([1, 2].map(() => new Project(contents).exits(0, '--one-shot', '--jobs', '2')));
  const firsts = linesOf(ports).map(Number).sort();
  expect(Math.min(...firsts.slice(1).map((port, index) => port - firsts[index]))).toBeGreaterThanOrEqual(10);
});

describe("the run of the checks in the user's checkout", () => {
  const HANGS_THERE =
    'node --test; code=$?; if test -d .git && test ! -e ../go; then echo more >> README.md; touch ../working; sleep 600; fi; exit $code';

  test.each(['SIGINT', 'SIGKILL'])('leaves no file changed when %s cuts it short', async (signal) => {
    const project = new Project({
      git: true,
      files: { ...CALCULATOR, ...KNOWN_RED },
      rules: [adds('one')],
      settings: testCommand(HANGS_THERE),
    });
    const { child, done } = project.start(['--one-shot', '--worktree']);
    await working(project);
    child.kill(signal);
    await done;
    await project.watchdogDone();
    project.write({ 'src/calc.js': `${CALCULATOR['src/calc.js']}// mine\n` });
    go(project);
    await project.exits(0, '--one-shot');
    expect(project.git('status', '--porcelain')).toBe(' M src/calc.js');
  });

  test('is not made while another run is at work there', async () => {
    const files = { ...CALCULATOR, ...KNOWN_RED, 'other.md': '- [ ] Add two\n' };
    const project = new Project({ git: true, files, rules: [blocks('one'), adds('two')], settings: DIRECT });
    const { done } = project.start(['--one-shot']);
    await working(project);
    const beside = ['--one-shot', '--worktree', '-t', 'other.md'];
    expect((await project.exits(1, ...beside)).all).toMatch(/another run is at work there[\s\S]*--accept-baseline/);
    await project.exits(0, ...beside, '--accept-baseline');
    go(project);
    expect((await done).code).toBe(0);
  });
});

test('the preview and the plan for approval show the checks, and what is not checked', async () => {
  const files = {
    ...CALCULATOR,
    'package.json': manifest({ test: 'node --test', 'check:a': 'a' }),
    'ruff.toml': '',
    ...workflow('npm run check:a', 'docker compose run e2e'),
  };
  const project = new Project({ git: true, files });
  const { stdout: preview } = await project.exits(0, '--dry-run');
  expect(preview).toMatch(
    /Checks\n.*npm test\n.*npm run check:a\n\nNot checked\n.*ruff.*not installed\.\n.*docker compose run e2e/,
  );
  const { stdout: plan } = await project.exits(0, 'approve', '--yes');
  expect(plan).toMatch(
    /Checks\n.*npm test\n.*npm run check:a\n\n[\s\S]*Add one\n\nNot checked\n.*ruff.*not installed\.\n.*docker compose run e2e/,
  );
  expect(preview + plan).not.toMatch(/checks your work with:.*ruff/);
});
