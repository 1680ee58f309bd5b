import { createActor, toPromise } from 'xstate';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { SessionEnd } from '../log/events.ts';
import type { Flag } from '../log/evidence.ts';
import { HaltError } from '../log/halt.ts';
import { RunLog } from '../log/run-log.ts';
import { MAX_UNCLEAR_REVIEWS } from '../log/stage.ts';
import { emptyState } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { sessionMachine } from '../session/machine.ts';
import { readReviewAnswer } from '../session/markers.ts';
import { targetsFor } from '../session/targets.ts';
import { stopSteps } from '../steps.ts';
import { changesForReview } from '../task/prompts/review-changes.ts';
import { type ReviewSubject, reviewPrompt } from '../task/prompts/review-prompt.ts';
import { oneLine } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { findAddedSecrets } from '../verify/gates/secrets.ts';
import { isPrivate } from '../verify/protected.ts';
import type { RunPorts } from './ports.ts';

export interface StandaloneReview {
  ports: Pick<RunPorts, 'clock' | 'files' | 'head' | 'agents' | 'secrets'>;
  settings: Settings;
  /** The committed tree, and the paths that git says differ from it. */
  base: string;
  dirty: string[];
  signal: AbortSignal;
}

/** `agy-runner review`: one review session on changes that belong to no task. Null if there are none. */
export async function reviewChanges(review: StandaloneReview): Promise<{ approved: boolean; reply: string } | null> {
  const { head, secrets } = review.ports;
  const tree = await head.snapshots.take();
  const subject = await subjectOfReview(review, tree);
  if (subject === null) return null;

  let reply = '';
  const changed: string[] = [];
  const job: SessionJob = {
    role: 'review',
    task: null,
    workspace: head.readingCopy.path,
    targets: targetsFor('review', null, review.settings),
    timeoutMinutes: undefined,
    mayUseGit: false,
    readAnswer: readReviewAnswer,
    mayStart: () => true,
    async prepare() {
      await head.readingCopy.make(tree, []);
      const prompt = secrets.mask(reviewPrompt(subject));
      return { prompt, files: 'review', attempt: 1, tree, outsideFiles: {}, listing: null };
    },
    keepReply(text) {
      reply = secrets.mask(text).replaceAll(head.readingCopy.path, () => head.path);
    },
    collect: () => head.readingCopy.collect((found) => changed.push(...found.changed)),
  };
  for (let reviews = 1; reviews <= MAX_UNCLEAR_REVIEWS; reviews++) {
    const end = await runSession(review, job).finally(job.collect);
    if (changed.length > 0) {
      throw new UserError(
        `ReadOnlyViolation: the review changed ${listSome(changed)} in its copy of the project, so it does not count.`,
      );
    }
    if (end.kind !== 'replied') throw new UserError(`The review could not be made: ${end.message}`);
    if (end.answer.kind !== 'none') return { approved: end.answer.kind === 'approved', reply };
    subject.unclearEnding = oneLine(secrets.mask(end.answer.text));
  }
  throw new UserError(`The review gave no clear verdict, which is no approval. It ended: "${subject.unclearEnding}"`);
}

async function subjectOfReview(
  { ports, settings, base, dirty }: StandaloneReview,
  tree: string,
): Promise<ReviewSubject | null> {
  const { head, secrets } = ports;
  const dirtyPaths = new Set(dirty);
  const all = await head.snapshots.changes(base, tree);
  const changes = all.filter(({ path }) => dirtyPaths.has(path) && !isPrivate(path));
  if (changes.length === 0) return null;
  const found = await findAddedSecrets(changes, head.snapshots, secrets, settings.gates.secretsAllow);
  const flags = found.blocking.map((message): Flag => ({ kind: 'secrets', message }));
  return {
    workspace: head.readingCopy.path,
    briefing: null,
    approach: null,
    changes: await changesForReview(head.snapshots, { from: base, to: tree }, changes),
    proof: null,
    flags,
    facts: [],
    suspicion: null,
    note: '',
    earlierFindings: [],
    unclearEnding: null,
    alreadyDone: null,
  };
}

/** There is no run, so the log is kept in memory. Somebody is waiting at the prompt, so no limit is waited out. */
async function runSession({ ports, settings, signal }: StandaloneReview, job: SessionJob): Promise<SessionEnd> {
  const { clock, files, agents } = ports;
  const log = new RunLog(emptyState(), { append: (event) => event }, clock);
  const sessionPorts = {
    log,
    files,
    clock,
    agents,
    settings: { ...settings, limits: { ...settings.limits, maxWaitHours: 0 } },
  };
  signal.throwIfAborted();
  const session = createActor(sessionMachine, { input: { ports: sessionPorts, job }, clock });
  signal.addEventListener('abort', () => session.stop());
  try {
    await toPromise(session.start());
  } catch (error) {
    // The session's own end, below, says why it could not go on.
    if (!(error instanceof HaltError) || !log.state.own.sessions.at(-1)?.end) throw error;
  } finally {
    await stopSteps(session.system);
  }
  signal.throwIfAborted();
  const end = log.state.own.sessions.at(-1)?.end;
  if (!end) throw new Error('the review session left no answer');
  return end;
}
