import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import { UserError } from '../../engine/errors.ts';
import type { GitHub } from '../../engine/pr/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { findGh, readJson, runGh } from './gh.ts';
import { GitHubPullRequest } from './pull-request.ts';
import { runAttended } from './remotes.ts';

const listedSchema = z.array(
  z.object({
    url: z.string(),
    state: z.string(),
    headRefOid: z.string(),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
);
const issueSchema = z.object({ title: z.string(), body: z.string().nullish() });

export const gitHub: GitHub = {
  async assertReady(folder) {
    // `auth status` also fails for an old account or another host, which need not matter here.
    if ((await runGh(folder, ['auth', 'status'])).code === 0) return;
    const { code, problem } = await runGh(folder, ['pr', 'list', '--limit', '1']);
    if (code !== 0)
      throw new UserError(
        `gh is not signed in, or cannot reach GitHub (${oneLine(problem, 120)}), so try: gh auth login`,
      );
  },
  createPullRequest(folder, { head, base, title, body, bodyFile, isDraft }) {
    writeFileSync(bodyFile, body, { mode: 0o600 });
    const args = ['pr', 'create', '--head', head, '--title', title, '--body-file', bodyFile];
    if (base !== undefined) args.push('--base', base);
    if (isDraft) args.push('--draft');
    return runAttended([findGh(), ...args], folder);
  },
  async pullRequestsOf(folder, branch) {
    const fields = 'url,state,headRefOid,headRepositoryOwner';
    const { code, stdout, problem } = await runGh(folder, [
      'pr',
      'list',
      '--head',
      branch,
      '--state',
      'all',
      '--json',
      fields,
    ]);
    if (code !== 0) throw new UserError(`gh could not find the pull request of ${branch}: ${problem}`);
    return readJson(listedSchema, stdout, 'the pull request').map(
      ({ url, state, headRefOid, headRepositoryOwner }) => ({
        address: url,
        isOpen: state === 'OPEN',
        head: headRefOid,
        owner: headRepositoryOwner?.login ?? null,
      }),
    );
  },
  async readIssue(folder, number) {
    const { code, stdout, problem } = await runGh(folder, ['issue', 'view', String(number), '--json', 'title,body']);
    if (code !== 0) throw new UserError(`gh could not read issue ${number}: ${problem}`);
    const { title, body } = readJson(issueSchema, stdout, `issue ${number}`);
    return { number, title, body: body ?? '' };
  },
  open: (folder, address) => new GitHubPullRequest(folder, address),
};
