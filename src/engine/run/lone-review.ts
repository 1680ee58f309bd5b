import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { Ports, SessionOutcome, Target } from '../ports.ts';
import { reviewPrompt } from '../prompt/phase-prompts.ts';
import { oneLine } from '../text/clean.ts';
import { listSome } from '../text/format.ts';
import { findAddedSecrets } from '../verify/gates/secrets.ts';
import { readReviewAnswer } from '../verify/markers.ts';
import { isPrivate } from '../verify/protected.ts';
import { targetsFor } from './targets.ts';
import { pathsOf } from './work.ts';

export interface LoneReview {
  ports: Omit<Ports, 'journal'>;
  settings: Settings;
  workspace: string;
  /** The committed tree, and the paths that git says differ from it. */
  base: string;
  dirty: string[];
  signal: AbortSignal;
}

/** `agy-runner review`: the review session of a run, on changes that belong to no task. Null if there are none. */
export async function reviewChanges(review: LoneReview): Promise<{ approved: boolean; reply: string } | null> {
  const { ports, settings, workspace, base, dirty } = review;
  const { snapshots, secrets } = ports;
  const tree = await snapshots.take();
  const changes = (await snapshots.changes(base, tree)).filter(({ path }) => dirty.includes(path) && !isPrivate(path));
  if (changes.length === 0) return null;
  const { blocking } = await findAddedSecrets(changes, snapshots.texts(changes), secrets, settings.gates.secretsAllow);
  const flags = blocking.map((message) => ({ kind: 'secrets', message }));
  const patch = await snapshots.patch(base, tree, changes);
  const prompt = secrets.mask(reviewPrompt({ workspace, briefing: null, plan: null, patch, flags, alreadyDone: null }));

  let outcome: SessionOutcome | undefined;
  for (const target of targetsFor('review', null, settings)) {
    outcome = await ask(review, target, prompt);
    const touched = await snapshots.changes(tree, await snapshots.take());
    // Nothing is put back: the user may be working in the same tree.
    if (touched.length > 0)
      throw new UserError(
        `ReadOnlyViolation: ${listSome(pathsOf(touched))} changed during the review, so it does not count. Look at those files.`,
      );
    if (outcome.kind !== 'limited') break;
  }
  if (outcome?.kind !== 'replied') throw new UserError(`The review could not be made: ${outcome?.message}`);
  const { kind, text } = readReviewAnswer(outcome.reply);
  if (kind === 'none')
    throw new UserError(
      secrets.mask(`The review gave no clear verdict, which is no approval. It ended: "${oneLine(text)}"`),
    );
  return { approved: kind === 'approved', reply: secrets.mask(outcome.reply) };
}

async function ask({ ports, settings, signal }: LoneReview, wanted: Target, prompt: string): Promise<SessionOutcome> {
  const target = await ports.agents.resolve(wanted, signal);
  ports.files.write('prompt.md', prompt);
  const session = ports.agents.start(
    {
      ...{ target, prompt, promptFile: 'prompt.md', outputFile: 'output.log', mayUseGit: false },
      taskTimeoutMs: settings.timeout.taskTimeoutMinutes * 60_000,
      sessionTimeoutMs: settings.timeout.sessionTimeoutMinutes * 60_000,
      isConclusive: (reply) => readReviewAnswer(reply).kind !== 'none',
    },
    signal,
  );
  return (await session.result.finally(() => session.close())).outcome;
}
