import { describe, expect, test } from 'vitest';
import { afterChange } from '../../../src/engine/verify/by-products.ts';
import { committed, onceAfterWork, shellProject, TOKEN, WORK } from '../../rig/shell-project.ts';

const STAMP = 'sed -i "s/built [0-9]*/built $$/" index.html';
const STAMPED = { check: STAMP, files: { 'index.html': '<i>built 0</i>\n<p>\n' } };

describe('work that changes while the checks run', () => {
  test('is judged again, and fails if it is broken now', async () => {
    const project = shellProject(WORK, { check: `! grep -s wrong *.lua && ${onceAfterWork('echo wrong > one.lua')}` });
    await project.exits(2, '--commit');
    expect(project.halt().kind).toBe('TestsFailed');
    expect(project.git('log', '--format=%s')).toBe('Start');
  });

  test('is committed as a formatter left it, with source that was generated from it, and no flag for that', async () => {
    const check =
      'if test -f one.lua; then sed -i "s/ = /=/" one.lua; cp one.lua src/generated.lua; echo $$ > report.xml; fi';
    const project = shellProject(WORK, { check, files: { 'src/main.lua': 'x = 1\n' } });
    await project.exits(0, '--commit');
    expect(committed(project)).toEqual(['A\tone.lua', 'A\tsrc/generated.lua', 'M\ttasks.md']);
    expect(project.git('show', 'HEAD:one.lua')).toBe('one=1');
    expect(project.flags()).not.toContain('stampedFiles');
  });

  test.each([
    [['a'], [], 'judgeAgain'],
    [['a'], [['a', 'b']], 'stamp'],
    [['a', 'c'], [['a', 'b']], 'judgeAgain'],
    [['a', 'c'], [['a'], ['c']], 'stamp'],
    [['d'], [['a'], ['c']], 'halt'],
  ])('%j after %j: %s', (changed, earlier, expected) => {
    expect(afterChange(changed, earlier)).toBe(expected);
  });
});

describe('a file that the build stamps', () => {
  test('is seen by the secrets gate', async () => {
    const project = shellProject(`${WORK}; echo "<script>t = '${TOKEN}'</script>" >> index.html`, STAMPED);
    await project.exits(2);
    expect(project.halt()).toMatchObject({ kind: 'RiskGate', reason: expect.stringContaining('index.html') });
  });
});

describe("the checks' output", () => {
  const check = 'mkdir -p coverage; echo $$ > coverage/lcov.info; test -f config.json || echo "{}" > config.json';

  test("is the task's where a session changed it and the checks then left it alone", async () => {
    const project = shellProject(`${WORK}; echo '{"port": 1}' > config.json`, { check });
    await project.exits(0, '--commit');
    expect(committed(project)).toEqual(['A\tconfig.json', 'A\tone.lua', 'M\ttasks.md']);
  });
});
