import { platform } from '../../src/adapters/process/platform.ts';
import { withCustomAgent } from './agent-session.ts';
import { linesOf } from './files.ts';

export const STRAYS = {
  '../stray': '#!/bin/sh\ntrap "" TERM HUP INT\necho $$ >> ../pids\nexec sleep 300\n',
  '../strays': `#!/bin/sh
../stray &
node -e "require('child_process').spawn('../stray', { detached: true, stdio: 'ignore' }).unref()"
(env -i PATH="$PATH" ../stray &)
until [ "$(cat ../pids 2>/dev/null | wc -l)" -ge 3 ]; do sleep 0.05; done
`,
};
export const STAYS = '../strays; touch ../working; exec sleep 300';

export const withStrays = (script) => withCustomAgent(script, { files: STRAYS });
export const strays = (project) => linesOf(project.path('../pids')).map(Number);

export async function livingStrays(project) {
  const living = (await platform.processes()).map(({ pid }) => pid);
  return strays(project).filter((pid) => living.includes(pid));
}
