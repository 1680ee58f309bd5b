import { expect, test } from 'vitest';
import { afterBaseMoved, checkoutOf, commitsWithMarkers } from '../../rig/moved-base.ts';

test('merge checks the two together, and lands one merge commit', async () => {
  const project = await afterBaseMoved(['echo "use sum" > one.lua'], 'echo "define mine" > mine.lua');
  const sides = project.git('rev-parse', 'main', project.worktree().branch).split('\n');
  expect(await project.merge()).toMatchObject({ how: 'mergeCommit' });
  expect(project.git('log', '-1', '--format=%P').split(' ')).toEqual(sides);
  expect(project.read('../checked')).toMatch(/define sum define mine use sum\n$/);
  expect([project.marks(), project.git('status', '--porcelain')]).toEqual(['x', '']);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(2);
});

test.each([
  { kind: 'conflict', move: 'echo "define one" > one.lua', said: /conflicts with main in one\.lua/, told: 'one.lua' },
  { kind: 'failure', move: 'echo "define total" > base.lua', said: /fails on top of main/, told: 'test' },
])('on a $kind merge changes nothing, and update has the agent mend it', async ({ move, said, told }) => {
  const project = await afterBaseMoved(['echo "use sum" > one.lua'], move, {
    resolves: ['printf "define one\\nuse one\\n" > one.lua'],
  });
  const before = checkoutOf(project);
  await expect(project.merge()).rejects.toThrow(said);
  await expect(project.merge({ rebase: true })).rejects.toThrow('type: agy-runner update');

  expect(await project.update()).toMatchObject({ code: 0 });
  expect(project.sessions().at(-1)).toMatchObject({ role: 'resolve', prompt: expect.stringContaining(told) });
  expect(checkoutOf(project)).toBe(before);
  expect(await project.merge()).toMatchObject({ how: 'fastForward' });
  expect([project.read('one.lua'), project.marks()]).toEqual(['define one\nuse one\n', 'x']);
  expect(commitsWithMarkers(project, 'main')).toBe('');
});
