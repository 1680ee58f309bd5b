import { describe, expect, test } from 'vitest';
import { playing } from '../rig/playing.ts';
import { Terminal } from '../rig/terminal.ts';

// test/github has the real gh.
const GH = '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/gh-args"\necho https://example.com/pull/7\n';
const ONE_TASK = { tasks: '- [ ] 1. Add one\n', files: { '../bin/gh': GH } };
const addRemote = (project) => project.shell('git init -q --bare ../remote.git; git remote add origin ../remote.git');
const pushed = (project, remote = 'remote') =>
  project.git('-C', `../${remote}.git`, 'for-each-ref', '--format=%(refname:short) %(subject)');
const branchOfRun = (project) => project.events('run.started')[0].worktree.branch;

describe.concurrent('pr', () => {
  test('needs a remote and gh, and then pushes that branch alone and sends the report', async () => {
    const project = playing({
      tasks: '# Tasks: The $(store)\n- [ ] 1. Add one\n',
      plays: { 1.1: 'echo 1 > a.lua; echo "Made $PWD/a.lua"' },
    });
    await project.exits(0, '--worktree');
    expect((await project.exits(1, 'pr')).all).toContain('no remote');
    addRemote(project);
    expect((await project.exits(1, 'pr')).all).toContain('gh');
    expect(pushed(project)).toBe('');

    project.write({ '../bin/gh': GH });
    expect((await project.exits(0, 'pr', '--draft')).stdout).toContain('https://example.com/pull/7');
    const branch = branchOfRun(project);
    expect(pushed(project)).toBe(`${branch} 1. Add one`);
    const bodyFile = `${project.runFolder()}/pull-request.md`;
    expect(project.read('../gh-args').trim().split('\n')).toEqual([
      'pr',
      'create',
      '--head',
      branch,
      '--title',
      'The $(store)',
      '--body-file',
      bodyFile,
      '--base',
      'main',
      '--draft',
    ]);
    const body = project.shell(`cat '${bodyFile}'`);
    expect(body).toContain('> Made ./a.lua');
    expect(body).not.toMatch(new RegExp(`${project.home}|agy-runner merge`));
  });

  test('never pushes the default branch, and says how far it got when gh fails', async () => {
    const project = playing({
      files: { '../bin/gh': '#!/bin/sh\ntest $1 = auth || { echo no such label >&2; exit 1; }\n' },
    });
    addRemote(project);
    await project.exits(0, '--commit', '--max-tasks', '1');
    expect((await project.exits(1, 'pr')).all).toContain('a branch of its own');
    project.git('switch', '-qc', 'feature');
    await project.exits(0, '--commit');
    expect((await project.exits(1, 'pr')).all).toMatch(/feature is pushed to origin, but gh .*no such label/);
    expect(pushed(project)).toBe('feature 2. Add two');
  });

  test("names the user's unpushed commits under the run's, and asks first in a terminal", async () => {
    const project = playing(ONE_TASK);
    addRemote(project);
    project.shell('git push -q origin main; git commit -q --allow-empty -m "Half an idea"; git tag -am Mine mine');
    project.git('config', 'push.followTags', 'true');
    await project.exits(0, '--worktree');

    const terminal = new Terminal(project, ['pr']);
    await terminal.shows(/1 commit that the run did not make[\s\S]*Half an idea[\s\S]*Push all of that/);
    terminal.type('n\r');
    expect([await terminal.exit, pushed(project)]).toEqual([1, 'main Start']);
    expect((await project.exits(0, 'pr')).stdout).toMatch(/Half an idea\nPushed/);
    expect(pushed(project)).toBe(`${branchOfRun(project)} 1. Add one\nmain Start`);
  });

  test("from a fork, it pushes there and names the fork's owner", async () => {
    const project = playing(ONE_TASK);
    project.write({ '../bin/ssh': '#!/bin/sh\nexec git receive-pack "$HOME/remote.git"\n' });
    project.shell(`git init -q --bare ../remote.git; git config ssh.variant simple; git config remote.pushDefault fork
      git remote add origin git@example.com:acme/shop.git; git remote add fork git@example.com:me/shop.git`);
    await project.exits(0, '--worktree');
    expect((await project.exits(0, 'pr')).stdout).toContain(`Pushed ${branchOfRun(project)} to fork.`);
    expect(project.read('../gh-args')).toContain(`--head\nme:${branchOfRun(project)}\n`);
  });

  test("pushes a submodule's new commits too, and says so", async () => {
    const project = playing({ ...ONE_TASK, plays: { 1: 'echo "v = 2" > lib/v.lua' } });
    addRemote(project);
    project.shell(`git init -q ../lib; cd ../lib; echo 'v = 1' > v.lua; git add -A; git commit -qm Library
      git clone -q --bare . ../lib.git; cd ../project; git submodule -q add ~/lib.git lib; git commit -qm Submodule
      git push -q origin main`);
    await project.exits(0, '--worktree');
    expect((await project.exits(0, 'pr')).stdout).toContain('The submodule lib has new commits');
    project.shell(`git clone -q --recurse-submodules -b ${branchOfRun(project)} ../remote.git ../reviewer`);
    expect(project.read('../reviewer/lib/v.lua')).toBe('v = 2\n');
  });
});
