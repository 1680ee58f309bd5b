import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import which from 'which';
import { crashPointsOf } from '../rig/crashing.ts';
import { REPOSITORY } from '../rig/files.ts';
import { independent } from '../rig/lanes.ts';
import { CLI, Project } from '../rig/project.ts';
import { shareOf } from '../rig/share.ts';

/** Every point is tried if the variable FULL_DISK_STRIDE is 1. */
const STRIDE = Number(process.env.FULL_DISK_STRIDE ?? 17);

/** Like a real agent, it says so if it cannot write. */
const AGENT = `#!/bin/sh
cat > /dev/null
test "$AGY_RUNNER_ROLE" = review && { echo REVIEW_APPROVED; exit; }
rm -rf uploads
if seq 5000 > "$AGY_RUNNER_TASK.lua" && seq 3000 >> "old$AGY_RUNNER_TASK.lua"; then echo TASK_COMPLETED; else echo TASK_FAILED: cannot write; fi
`;

function newProject() {
  const project = new Project({
    git: true,
    tasks: independent('one', 'two'),
    files: {
      '../bin/shell-agent': AGENT,
      'old1.lua': 'a\n',
      'old2.lua': 'b\n',
      '.gitignore': 'uploads/\nout/\n',
      'uploads/a': 'the photo',
    },
    settings: {
      keepAwake: false,
      terminal: { agent: 'custom', agentCommand: 'shell-agent' },
      build: { commands: [{ name: 'test', command: 'mkdir -p out && seq 9000 > out/x && rm out/x' }] },
    },
  });
  project.install('mount', [which.sync('mount')]);
  return project;
}

/** In a mount namespace of its own: moves the folder `disk` to a small disk, which fills at the point. Then it runs again with room. */
async function fillAndResume(project, disk, point, args) {
  const script = `mkdir -p "$DISK/.git"; mv "$DISK" ~/original; mkdir "$DISK"; mount -t tmpfs -o size=6m none "$DISK"; cp -a ~/original/. "$DISK"
    cd ~/project; node -r "$PRELOAD" "$CLI" -q "$@" > ~/first 2>&1; echo $? >> ~/first
    rm -f "$DISK/.git/filler"; node "$CLI" -q "$@" 2>&1; echo "exit $?"
    case "$*" in *--jobs*) node "$CLI" merge 2>&1;; esac
    cat tasks.md; git status --porcelain; git show HEAD:1.lua HEAD:2.lua | wc -l; grep -rhs 'the photo' uploads .antigravity/saved | head -1`;
  const env = {
    ...project.env,
    DISK: join(project.home, disk),
    PRELOAD: join(REPOSITORY, 'test/rig/crash.cjs'),
    CLI,
    CRASH: JSON.stringify({ when: 'fill', disk: join(project.home, disk, '.git'), point, spawns: true }),
  };
  const child = spawn(which.sync('unshare'), ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', ...args], {
    env,
  });
  return { second: await text(child.stdout), first: project.read('../first') };
}

describe.runIf(process.platform === 'linux').each([
  ['the project', 'project', ['--commit', '--review']],
  ['the project', 'project', ['--jobs', '2']],
  ['the lanes', '.local', ['--jobs', '2']],
])('when the disk of %s fills (%s, %j)', async (_, disk, args) => {
  const points = (await crashPointsOf(newProject(), ...args)).map((name, index) => ({ name, point: index + 1 }));

  test.concurrent.each(shareOf(points.filter(({ point }) => point % STRIDE === 0)))(
    'at point $point, the halt names the disk, and the run ends well once there is room',
    async ({ point }) => {
      const project = newProject();
      const { first, second } = await fillAndResume(project, disk, point, args);
      if (!first.endsWith('0\n')) expect(first.replace(/\s+/g, ' ')).toMatch(new RegExp(`The disk is full.*/${disk}`));
      expect(second, first).toMatch(/exit 0\n[\s\S]*- \[x\] 1.*\n- \[x\] 2.*\n10000\nthe photo\n$/);
    },
  );
});
