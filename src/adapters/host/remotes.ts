import { writeFileSync } from 'node:fs';
import which from 'which';
import type { ProgramResult, Remotes } from '../../engine/land/ports.ts';
import { oneLine, tailOf } from '../../engine/text/clean.ts';
import { git, NO, readRepository, usersEnvironment } from '../git/git.ts';
import { runInForeground } from '../process/spawn.ts';

export const remotes: Remotes = {
  names: async (top) => (await readRepository(top, (repository) => repository.getRemotes())).map(({ name }) => name),
  setting: async (top, name) => (await readRepository(top, (repository) => repository.getConfig(name))).value,
  async defaultBranch(top, remote) {
    const prefix = `refs/remotes/${remote}/`;
    const { text } = await git(top, ['symbolic-ref', '--quiet', `${prefix}HEAD`], { allow: [NO] });
    return text.startsWith(prefix) ? text.slice(prefix.length) : null;
  },
  hasGitHubCli: async () => (await which('gh', { nothrow: true })) !== null,
  push: (top, remote, branch) =>
    runAttended(['git', 'push', '--', remote, `refs/heads/${branch}:refs/heads/${branch}`], top),
  createPullRequest(top, { branch, base, title, body, bodyFile, isDraft }) {
    writeFileSync(bodyFile, body, { mode: 0o600 });
    const args = ['pr', 'create', '--head', branch, '--title', title, '--body-file', bodyFile];
    if (base !== undefined) args.push('--base', base);
    if (isDraft) args.push('--draft');
    return runAttended([which.sync('gh'), ...args], top);
  },
};

/** These may ask the person for a password, so they get the terminal. */
function runAttended(argv: string[], cwd: string): ProgramResult {
  const { code, printed } = runInForeground({ argv, cwd, env: usersEnvironment() });
  return { hasSucceeded: code === 0, printed: oneLine(tailOf(printed, 600), 600) };
}
