import { expect, test } from 'vitest';
import which from 'which';
import { adds, Project } from '../rig/project.ts';

/** The real git, but for one line of shell that comes before it. */
const gitThat = (line) => ({ '../bin/git': `#!/bin/sh\n${line}\nexec ${which.sync('git')} "$@"\n` });

test('doctor refuses a git that is too old', async () => {
  const project = new Project({ files: gitThat('[ "$*" = --version ] && echo "git version 2.30.2" && exit') });
  expect((await project.exits(1, 'doctor')).stdout).toContain('2.30.2 is too old');
});

test('a guard that cannot tell which repository a command would change refuses it', async () => {
  const steps = [...adds('one').steps, { run: 'BROKEN=1 git commit --allow-empty -m Mine 2> ../said' }];
  const project = new Project({ git: true, rules: [{ steps }] });
  project.write(gitThat('[ "$BROKEN$1" = 1rev-parse ] && echo "unknown option" >&2 && exit 129'));
  await project.exits(0, '--one-shot');
  expect(project.read('../said')).toContain('cannot tell which repository');
  expect(project.git('log', '--format=%s')).toBe('Start');
});
