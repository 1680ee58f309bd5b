import { describe, expect, test } from 'vitest';
import { committed, shellProject, WORK } from '../../rig/shell-project.ts';

const STAMP = 'sed -i "s/built [0-9]*/built $$/" index.html';
const STAMPED = { check: STAMP, files: { 'index.html': '<i>built 0</i>\n<p>\n' } };

describe('work that changes while the checks run', () => {
  test('halts, with no attempt spent, if other files change every time', async () => {
    const check =
      'if test -f one.lua; then n=$(cat ../count || echo 1); echo "x = 2" > f$n.lua; expr $n + 1 > ../count; fi';
    const project = shellProject(WORK, { check, files: { 'f1.lua': '', 'f2.lua': '', 'f3.lua': '' } });
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind: 'FilesKeepChanging', reason: expect.stringContaining('f3.lua') });
    expect(project.marks()).toBe('/');
    expect(project.failures()).toEqual([]);
  });
});

describe('a file that the build stamps', () => {
  test.each([[[]], [['--allow-dirty']]])(
    'is work like any other, task after task, and is flagged %j',
    async (flags) => {
      const tasks = '- [ ] Add a form\n- [ ] Add a table\n';
      const project = shellProject(['echo "<form>" >> index.html', 'echo "<table>" >> index.html'], {
        ...STAMPED,
        tasks,
      });
      await project.exits(0, '--commit', '--max-tasks', '1', ...flags);
      await project.exits(0, '--commit', ...flags);
      expect(project.git('show', 'HEAD:index.html')).toMatch(/^<i>built \d+<\/i>\n<p>\n<form>\n<table>$/);
      expect(project.flags()).toContain('stampedFiles');
    },
  );

  test('earns no tick for an agent that only ran the build', async () => {
    const project = shellProject(STAMP, STAMPED);
    await project.exits(2);
    expect(project.halt().kind).toBe('NoChanges');
  });
});

describe('a log that keeps growing', () => {
  const GROW = 'echo line >> server.out';
  const withLog = (command) => {
    const project = shellProject(command, { check: GROW });
    project.shell(GROW);
    return project;
  };

  test('earns no tick', async () => {
    const project = withLog(GROW);
    await project.exits(2);
    expect(project.halt().kind).toBe('NoChanges');
  });

  test('stays out of the commit', async () => {
    const project = withLog(`${GROW}; ${WORK}`);
    await project.exits(0, '--commit', '--allow-dirty');
    expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
  });
});

describe("the checks' output", () => {
  const check = 'mkdir -p coverage; echo $$ > coverage/lcov.info; test -f config.json || echo "{}" > config.json';

  test('stays out of the commit although the agent ran them too, and does not make the next run refuse', async () => {
    const project = shellProject([`${WORK}; ${check}`, 'echo "two = 2" > two.lua'], { check });
    await project.exits(0, '--commit');
    expect(committed(project)).toEqual(['A\tone.lua', 'M\ttasks.md']);
    project.shell('echo "- [ ] Add two" >> tasks.md; rm -r .antigravity/runs/*');
    await project.exits(0, '--commit');
    expect(committed(project)).toEqual(['M\ttasks.md', 'A\ttwo.lua']);
  });
});
