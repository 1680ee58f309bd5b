import { describe, expect, test } from 'vitest';
import { committed, LINES, shellProject, WORK } from '../../rig/shell-project.ts';

const BIG = { files: { 'big.lua': LINES } };
const APPEND = 'echo "task = 1" >> big.lua';
const DRAFT = "sed -i '1s/.*/draft()/' big.lua";
const DIRTY = ['--commit', '--allow-dirty'];

describe("the user's edits stay out", () => {
  test('when they are staged, and their next commit does not undo the task, even in a file that it renamed', async () => {
    const project = shellProject(`${APPEND}; mv big.lua large.lua`, BIG);
    project.shell(`${DRAFT}; git add big.lua`);
    await project.exits(0, ...DIRTY);
    expect(project.git('show', 'HEAD:large.lua')).toBe(`${LINES}task = 1`);
    project.git('commit', '-qm', 'Mine');
    expect(committed(project)).toEqual(['M\tlarge.lua']);
    expect(project.git('show', 'HEAD:large.lua')).toMatch(/^draft[\s\S]*task = 1$/);
  });

  test('when they are ignored files in a folder that the task renames', async () => {
    const files = { '.gitignore': '/server/data/\n', 'server/main.lua': LINES, 'server/data/people.csv': 'Ada\n' };
    const project = shellProject('mv server backend', { files });
    await project.exits(0, '--commit');
    expect(committed(project)).toEqual(['A\tbackend/main.lua', 'D\tserver/main.lua', 'M\ttasks.md']);
    expect(project.notices()).toContain('no longer ignores backend/data/people.csv');
  });
});

describe('when the user uses git meanwhile', () => {
  test('a switch of branch halts the run, which goes on once they have switched back', async () => {
    const project = shellProject(`${WORK}; git switch -qc other`);
    await project.exits(2, '--commit');
    expect(project.halt()).toMatchObject({ kind: 'CommitFailed', nextAction: expect.stringContaining('branch main') });
    await project.exits(2, '--commit');
    project.git('switch', '-q', 'main');
    await project.exits(0, '--commit');
    expect(project.git('log', '--format=%s', 'main')).toBe('Add one\nStart');
    expect(project.git('log', '--format=%s', 'other')).toBe('Start');
    expect(project.sessions()).toHaveLength(1);
  });

  test('a commit that is made while the runner stages stays, and the next one goes on top', async () => {
    const project = shellProject('echo data > model.bin', { files: { '.gitattributes': '*.bin filter=slow\n' } });
    const usersCommit = 'unset GIT_INDEX_FILE; echo "mine = 1" > mine.lua; git add mine.lua; git commit -qm Mine';
    project.git('config', 'filter.slow.clean', `test -f ../did || { touch ../did; ${usersCommit}; }; cat`);
    await project.exits(0, '--commit');
    expect(project.git('log', '--format=%s')).toBe('Add one\nMine\nStart');
    expect(committed(project)).toEqual(['A\tmodel.bin', 'M\ttasks.md']);
  });
});

describe('hooks', () => {
  test('cannot put into a commit what the checks refuse', async () => {
    const project = shellProject(WORK, { check: '! grep -s wrong *.lua' });
    project.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho wrong > one.lua; git add one.lua\n' });
    await project.exits(2, '--commit');
    expect(project.halt().kind).toBe('TestsFailed');
    expect(project.git('log', '--format=%s')).toBe('Start');
  });
});

test("uncommitted work of the user's that a task removes is saved, with a notice", async () => {
  const project = shellProject(`${WORK}; rm mine.lua; git show HEAD:big.lua > big.lua`, BIG);
  project.shell(`${DRAFT}; echo "mine = 1" > mine.lua`);
  await project.exits(0, ...DIRTY);
  expect(project.notices()).toContain('removed what you had not committed of big.lua, mine.lua');
  expect(new Set(project.savedCopies('mine.lua'))).toEqual(new Set(['mine = 1\n']));
  expect(project.savedCopies('big.lua')).toEqual([LINES.replace('a = 1', 'draft()')]);
});
