import { homedir } from 'node:os';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import { isLive } from '../../adapters/store/lock.ts';
import { readRun } from '../../adapters/store/run-store.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { UserError } from '../../engine/errors.ts';
import { recordOf } from '../../engine/goal/plan-record.ts';
import { EXIT_CODE } from '../../engine/log/halt.ts';
import { answerComments, dealtWith } from '../../engine/pr/answers.ts';
import type { PublishPorts } from '../../engine/pr/publish.ts';
import { openPullRequest, pushBranch } from '../../engine/pr/publish.ts';
import { findPullRequest, findTarget } from '../../engine/pr/target.ts';
import type { WatchPorts } from '../../engine/pr/watch.ts';
import { watchPullRequest } from '../../engine/pr/watch.ts';
import { renderPullRequest, withShortPaths } from '../../ui/report/markdown.ts';
import { planTitle } from '../../ui/report/overview.ts';
import { adapters } from '../adapters.ts';
import { askYesOrNo } from '../ask.ts';
import { exitCodeFor } from '../background.ts';
import { maskComplaintsWith, stopSignal } from '../exit.ts';
import { addToStoppedRun, assertIsNewest, flagsForAddedTask, flagsOfRun } from '../later-launch.ts';
import type { Flags } from '../project.ts';
import { startRun } from '../start-run.ts';
import type { ChosenRun } from '../tell-run.ts';
import { runToTell, say } from '../tell-run.ts';

type PrFlags = Flags & { draft?: boolean; watch?: boolean };

export async function pr(flags: PrFlags, wanted: string | undefined): Promise<number> {
  const run = await runToTell(flags, wanted);
  const { project, runId, state } = run;
  const secrets = new SecretKeeper(project.workspace, project.settings);
  maskComplaintsWith(secrets.mask);
  const ports: PublishPorts = {
    ...adapters,
    say: (line) => say(secrets.mask(line)),
    confirm: (lines) => confirm(flags, lines),
  };
  const publishable = (text: string): string => secrets.mask(withShortPaths(text, state, homedir()));
  const target = await findTarget(adapters, project, state);
  if (flags.watch) await assertMayWatch(run);

  let address = flags.watch ? await findPullRequest(adapters.gitHub, target, state) : null;
  if (address === null) {
    await pushBranch(ports, project, state, target);
    const body = secrets.mask(renderPullRequest(state, homedir(), recordOf(adapters.plans, project).generated?.issue));
    address = openPullRequest(ports, project, state, target, {
      title: secrets.mask(planTitle(state)),
      body,
      isDraft: Boolean(flags.draft),
    });
  }
  if (!flags.watch && dealtWith(state).length === 0) return EXIT_CODE.done;
  const pullRequest = adapters.gitHub.open(target.top, address);
  if (!flags.watch) {
    await answerComments(pullRequest, state, await pullRequest.conversation(), { ...ports, publishable });
    return EXIT_CODE.done;
  }

  say(`Watching ${address}. Ctrl+C stops that.`);
  const now = (): ChosenRun => ({ ...run, state: readRun(project.stateFolder, runId) });
  // A round does not bring in the user's own base branch, which may have commits that they have not published.
  const ofRounds: Flags = { ...flags, yes: undefined, plain: true, update: 'never' };
  const watchPorts: WatchPorts = {
    ...ports,
    clock: adapters.clock,
    secrets,
    pullRequest,
    publishable,
    readRun: () => now().state,
    push: (current) => pushBranch(ports, project, current, target),
    async revise(command) {
      const current = now();
      return exitCodeFor(await startRun(flagsForAddedTask(ofRounds, current, await addToStoppedRun(current, command))));
    },
    update: (source) => startRun({ ...flagsOfRun(ofRounds, now()), update: source }).then(exitCodeFor),
  };
  const signal = stopSignal('The watch');
  // Two of them would answer each comment twice.
  return WorkspaceLock.during(project, [`pull request of ${runId}`], (lock) => {
    lock.endStart();
    return watchPullRequest(watchPorts, target, project.settings.pr, signal);
  }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    return EXIT_CODE.stopped;
  });
}

async function assertMayWatch(run: ChosenRun): Promise<void> {
  const { project, runId, state } = run;
  assertIsNewest(run);
  if (await isLive(project.stateFolder, runId))
    throw new UserError(`Run ${runId} is live, so let it end before its pull request is watched.`);
  if (state.merged) throw new UserError(`Run ${runId} is merged here, so no more work can go on its branch.`);
}

async function confirm({ yes }: PrFlags, lines: string[]): Promise<void> {
  say(...lines);
  if (!yes && process.stdin.isTTY && process.stdout.isTTY && !(await askYesOrNo('Push all of that?')))
    throw new UserError('Nothing was pushed.');
}
