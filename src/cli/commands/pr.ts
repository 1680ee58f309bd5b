import { homedir } from 'node:os';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import { readRun } from '../../adapters/store/runs.ts';
import { publishRun } from '../../adapters/workspace/pull-request.ts';
import { withChecklistOf } from '../../adapters/workspace/run-paths.ts';
import { plural } from '../../engine/text/format.ts';
import { renderPullRequest } from '../../ui/report/markdown.ts';
import { planTitle } from '../../ui/report/overview.ts';
import { maskComplaintsWith } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun } from '../saved-run.ts';
import { assertIsPerson, say } from '../tell-run.ts';

export default async function pr(flags: Flags & { draft?: boolean }, wanted: string | undefined): Promise<number> {
  assertIsPerson();
  const project = loadProject(flags);
  const { state } = readRun(project.stateFolder, await chooseRun(project, flags, wanted));
  const { mask } = new SecretKeeper(project.workspace, project.settings);
  maskComplaintsWith(mask);
  const { branch, remote, uncheckedCommits, uncommittedChecklist, address, wasOpen } = await publishRun(
    withChecklistOf(project, state),
    state,
    {
      title: mask(planTitle(state)),
      body: mask(renderPullRequest(state, homedir())),
      isDraft: Boolean(flags.draft),
    },
  );
  const unchecked = `No check has seen its last ${plural(uncheckedCommits, 'commit')}.`;
  return say(
    `Pushed ${branch} to ${remote}.`,
    ...(uncheckedCommits > 0 ? [unchecked] : []),
    ...(uncommittedChecklist
      ? [`${uncommittedChecklist} has changes that are in no commit, so the branch lacks them.`]
      : []),
    `${wasOpen ? 'Its pull request was open already' : 'Opened a pull request'}: ${address}`,
  );
}
