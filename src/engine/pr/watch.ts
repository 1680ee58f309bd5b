import type { Settings } from '../config/schema.ts';
import { commitIds, verifiedCommits } from '../land/merge-state.ts';
import type { UpdateSource } from '../land/update.ts';
import type { CommandOf } from '../log/commands.ts';
import { EXIT_CODE } from '../log/halt.ts';
import type { Clock } from '../log/ports.ts';
import { isFinished, unfinishedRecord, unfinishedUpdate } from '../log/queries.ts';
import { sleep } from '../log/sleep.ts';
import type { RunState } from '../log/state.ts';
import { oneLine } from '../text/clean.ts';
import { formatClock, listSome, plural } from '../text/format.ts';
import type { Secrets } from '../verify/ports.ts';
import { answerComments } from './answers.ts';
import type { FailedCheck } from './feedback.ts';
import { describeStrangers, openComments, revisionOf, takenUp } from './feedback.ts';
import type { CiCheck, Comment, PullRequest, PullRequestStatus } from './ports.ts';
import { GitHubUnavailable } from './ports.ts';
import type { PublishPorts } from './publish.ts';
import type { PushTarget } from './target.ts';

// `pr --watch`. It keeps nothing that matters: each look starts from the log and from GitHub.

/** The time between two looks doubles while nothing happens, up to this many times the first. */
const MAX_SLOWDOWN = 4;
const MAX_FAILED_LOOKS = 10;

export interface WatchPorts extends Pick<PublishPorts, 'history' | 'remotes' | 'say'> {
  clock: Clock;
  secrets: Pick<Secrets, 'scan' | 'mask'>;
  pullRequest: PullRequest;
  readRun(): RunState;
  /** Returns the commit that it has pushed. */
  push(state: RunState): Promise<string>;
  publishable(text: string): string;
  /** Each launches the run, and returns its exit code. */
  revise(command: CommandOf<'revise'>): Promise<number>;
  update(source: UpdateSource): Promise<number>;
}

/** What a look has found. A round is followed by another look at once. */
type Found = { exitCode: number; why: string } | { round: () => Promise<number>; why: string } | { waitsFor: string };

const needsPerson = (why: string): Found => ({ exitCode: EXIT_CODE.halted, why });

/** Follows the pull request, and returns the exit code. It never merges, and never forces a push. */
export async function watchPullRequest(
  ports: WatchPorts,
  target: PushTarget,
  { maxRounds, pollSeconds }: Settings['pr'],
  signal: AbortSignal,
): Promise<number> {
  const { clock, say } = ports;
  const watcher = new Watcher(ports, target);
  let rounds = 0;
  let failedLooks = 0;
  let slowdown = 1;
  for (;;) {
    signal.throwIfAborted();
    let found: Found;
    try {
      found = await watcher.look();
      failedLooks = 0;
    } catch (error) {
      if (!(error instanceof GitHubUnavailable) || (error.until === null && ++failedLooks === MAX_FAILED_LOOKS))
        throw error;
      say(
        error.until === null
          ? `${error.message} It is asked again soon.`
          : `GitHub's rate limit is reached, so the next look is at ${formatClock(error.until, clock.now())}.`,
      );
      await sleep(clock, Math.max(pollSeconds * 1000, (error.until ?? 0) - clock.now()), signal);
      continue;
    }
    if ('exitCode' in found) {
      say(found.why);
      return found.exitCode;
    }
    if ('waitsFor' in found) {
      slowdown = watcher.sayOnce(`Waiting for ${found.waitsFor}.`) ? 1 : Math.min(slowdown * 2, MAX_SLOWDOWN);
      await sleep(clock, pollSeconds * 1000 * slowdown, signal);
      continue;
    }
    if (rounds === maxRounds) {
      say(`Stopped after ${plural(rounds, 'round')}, which is pr.maxRounds, with this left: ${found.why}.`);
      return EXIT_CODE.halted;
    }
    say(`Round ${++rounds} of ${maxRounds}: ${found.why}.`);
    const exitCode = await found.round();
    if (exitCode === EXIT_CODE.done) continue;
    say('That round is not finished, so nothing was pushed. Type this command again to go on with it.');
    return exitCode;
  }
}

class Watcher {
  /** What the branch was at the first look, and all that has been pushed from here since. */
  private readonly heads = new Set<string>();
  private readonly said = new Set<string>();
  private commentsAtLastLook = '';

  constructor(
    private readonly ports: WatchPorts,
    private readonly target: PushTarget,
  ) {}

  /** Returns whether it is news. */
  sayOnce(line: string): boolean {
    const isNews = !this.said.has(line);
    this.said.add(line);
    if (isNews) this.ports.say(line);
    return isNews;
  }

  async look(): Promise<Found> {
    const { ports, target } = this;
    const { pullRequest, history } = ports;
    const status = await pullRequest.status();
    if (status.state !== 'open') return { exitCode: EXIT_CODE.done, why: `The pull request is ${status.state}.` };
    const state = ports.readRun();
    const tip = await history.tipOf(target.top, target.branch);
    if (tip === null || !(await this.isOwn(status.head, tip, state)))
      return needsPerson(
        `Somebody else has pushed ${status.head.slice(0, 7)} to ${target.branch}, so the rest is theirs.`,
      );
    this.heads.add(status.head);
    const unfinished = this.unfinishedRound(state);
    if (unfinished) return unfinished;
    if (tip !== status.head) {
      if (!this.heads.has(tip)) this.heads.add(await ports.push(state));
      return { waitsFor: `GitHub to see ${tip.slice(0, 7)}` };
    }

    let conversation = await pullRequest.conversation();
    if ((await answerComments(pullRequest, state, conversation, ports)) > 0)
      conversation = await pullRequest.conversation();
    return status.hasConflict ? this.resolveConflict(status, state) : this.readFeedback(status, state, conversation);
  }

  private async isOwn(head: string, tip: string, state: RunState): Promise<boolean> {
    const { history } = this.ports;
    const { top } = this.target;
    if ((await history.commitOf(top, head)) === null || !(await history.isAncestor(top, head, tip))) return false;
    return this.heads.size === 0 || this.heads.has(head) || commitIds(verifiedCommits(state)).includes(head);
  }

  private unfinishedRound(state: RunState): Found | null {
    const { ports } = this;
    const update = unfinishedUpdate(state)?.update ?? state.updateToOpen;
    if (update) return { round: () => ports.update(update), why: `the update from ${update.branch} goes on` };
    const added = state.additions.find(({ key, from, isWritten }) => {
      const listed = state.listing.find((task) => task.key === key);
      return from && (!isWritten || unfinishedRecord(state, key) || (listed && !isFinished(listed)));
    });
    if (!added) return null;
    return {
      round: () => ports.revise({ type: 'revise', text: added.newTask.quoted, from: added.from }),
      why: `"${added.newTask.title}" goes on`,
    };
  }

  /** A branch that is only behind is left alone, since GitHub merges that by itself. */
  private async resolveConflict({ base, head, isFromFork }: PullRequestStatus, state: RunState): Promise<Found> {
    const { ports, target } = this;
    if (!state.started?.worktree)
      return needsPerson(
        `It conflicts with ${base.branch}, and only a run with --worktree has a place to resolve that.`,
      );
    const parent = target.parents.find(({ repository }) => repository.toLowerCase() === base.repository.toLowerCase());
    const source = isFromFork ? (parent?.name ?? base.address) : target.remote;
    const commit = await ports.remotes.fetch(target.top, source, base.branch);
    if (await ports.history.isAncestor(target.top, commit, head))
      return { waitsFor: 'GitHub to see that the conflict is resolved' };
    const branch = `${source === base.address ? base.repository : source}/${base.branch}`;
    return { round: () => ports.update({ branch, commit }), why: `it conflicts with ${base.branch}` };
  }

  private async readFeedback(status: PullRequestStatus, state: RunState, conversation: Comment[]): Promise<Found> {
    const { pullRequest, secrets } = this.ports;
    const short = status.head.slice(0, 7);
    const taken = takenUp(state, 'all');
    const { comments, strangers, openThreads } = await openComments(pullRequest, conversation, taken);
    if (strangers.length > 0) this.sayOnce(describeStrangers(strangers));
    const { isRunning, isEmpty, toMend, left } = await this.readChecks(status, taken);
    // While checks run, comments get one more look, so that a review that is being written goes into one round.
    const ids = comments.map(({ id }) => id).join();
    const areCommentsDue = comments.length > 0 && (!isRunning || ids === this.commentsAtLastLook);
    this.commentsAtLastLook = ids;

    if (toMend.length > 0 || areCommentsDue) {
      const failures: FailedCheck[] = [];
      for (const check of toMend)
        failures.push({ id: idOfFailure(status, check), name: check.name, log: await pullRequest.logOf(check) });
      const command = await revisionOf(secrets, comments, failures);
      const causes = [
        ...failures.map(({ name }) => `"${oneLine(name)}" fails`),
        ...(comments.length > 0 ? [plural(comments.length, 'comment')] : []),
      ];
      return { round: () => this.ports.revise(command), why: listSome(causes) };
    }
    if (isEmpty) return { waitsFor: `checks to start on ${short}` };
    if (isRunning) return { waitsFor: `the checks of ${short}` };
    if (status.hasConflict === null) return { waitsFor: `GitHub to say whether ${short} merges` };
    if (openThreads > 0) return { waitsFor: `a reviewer to resolve ${plural(openThreads, 'thread')}` };
    if (left.length > 0) return needsPerson(`Nothing is left for the agent, but it is not green: ${left.join('; ')}.`);
    return { exitCode: EXIT_CODE.done, why: 'The pull request is green, with no open thread. It is yours to merge.' };
  }

  /** No failure is mended before all checks have ended, on the base branch too. `left` says why the others stay red. */
  private async readChecks(
    status: PullRequestStatus,
    taken: Set<string>,
  ): Promise<{ isRunning: boolean; isEmpty: boolean; toMend: CiCheck[]; left: string[] }> {
    const { pullRequest } = this.ports;
    const { head, base } = status;
    const checks = await pullRequest.checksOf(head);
    const waiting = { isRunning: true, isEmpty: checks.length === 0, toMend: [], left: [] };
    if (checks.length === 0 || checks.some(({ result }) => result === 'running')) return waiting;
    const red = checks.filter(({ result }) => result !== 'passed');
    const ofBase = red.length > 0 ? await pullRequest.checksOf(base.branch) : [];
    const isOnBase = ({ name }: CiCheck, result: CiCheck['result']): boolean =>
      ofBase.some((each) => each.name === name && each.result === result);
    if (red.some((check) => isOnBase(check, 'running'))) return waiting;
    const whyLeft = (check: CiCheck): string | null => {
      if (check.result === 'stopped') return 'was cancelled, or waits for a person';
      if (isOnBase(check, 'failed')) return `fails on ${base.branch} too`;
      return taken.has(idOfFailure(status, check)) ? 'has had its round' : null;
    };
    const toMend: CiCheck[] = [];
    const left: string[] = [];
    for (const check of red) {
      const why = whyLeft(check);
      if (why === null) toMend.push(check);
      else left.push(`"${oneLine(check.name)}" ${why}`);
    }
    return { isRunning: false, isEmpty: false, toMend, left };
  }
}

/** The same check may fail again on the next commit, and that is a new failure. */
const idOfFailure = ({ head }: PullRequestStatus, { name }: CiCheck): string => `${head} ${name}`;
