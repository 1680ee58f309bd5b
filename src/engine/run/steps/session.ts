import { allows } from '../../checklist/permissions.ts';
import { HaltError } from '../../errors.ts';
import type { SessionOutcome, Target } from '../../ports.ts';
import { isoTime } from '../../text/format.ts';
import { type Answer, readReviewAnswer, readTaskAnswer } from '../../verify/markers.ts';
import type { Run } from '../context.ts';
import type { Role, SessionEnd } from '../events.ts';
import { outputFile, planFile, promptFile } from '../file-names.ts';
import { currentAttempt } from '../state.ts';
import { targetKey } from '../targets.ts';
import { limitEnd } from '../waits.ts';
import { promptFor } from './briefing.ts';
import { firstFree, resolveTargets } from './ready.ts';

const MINUTE = 60_000;

/** One fresh session of the agent, in any role. It returns when the session's processes are dead. */
export async function runSession(run: Run, role: Role, signal: AbortSignal): Promise<'ended'> {
  const { task, box, ports, settings } = run;
  const targets = await resolveTargets(run, role, signal);
  const target = firstFree(run, targets);
  if (!target) throw new Error('a session was started with no model free');
  const { attempt, files } = placeOfSession(run, role);
  const prompt = ports.secrets.mask(await promptFor(run, role, attempt));
  const tree = await run.currentTree();
  const timeoutMinutes = box.options.timeoutMinutes ?? settings.timeout.taskTimeoutMinutes;
  const lifted = (box.options.timeoutMinutes ?? 0) * MINUTE + settings.timeout.readyTimeoutSeconds * 1000;
  const read = (reply: string): Answer =>
    role === 'review' ? readReviewAnswer(reply) : readTaskAnswer(reply, settings.completion);
  signal.throwIfAborted();

  run.checklist.markTask(task.key, '/');
  run.checklist.accept();
  ports.files.write(promptFile({ files }), prompt);
  const { agent, model } = target;
  const outsideFiles = ports.outsideFiles.capture();
  run.record({
    type: 'session.started',
    task: task.key,
    attempt,
    role,
    agent,
    model,
    files,
    timeoutMinutes,
    tree,
    outsideFiles,
  });
  run.tally.sessions++;
  run.touch();

  const session = ports.agents.start(
    {
      target,
      prompt,
      promptFile: promptFile({ files }),
      outputFile: outputFile({ files }),
      taskTimeoutMs: timeoutMinutes * MINUTE,
      sessionTimeoutMs: Math.max(
        settings.timeout.sessionTimeoutMinutes * MINUTE,
        box.options.timeoutMinutes ? lifted : 0,
      ),
      mayUseGit: role === 'implement' && allows(run.permissions, 'git'),
      isConclusive: (reply) => read(reply).kind !== 'none',
    },
    signal,
  );
  try {
    const { outcome, ...usage } = await session.result;
    if (role === 'plan' && outcome.kind === 'replied') ports.files.write(planFile(task), outcome.reply);
    // Logged before the teardown, so that a crash during it does not cost the finished turn.
    run.record({ type: 'session.ended', task: task.key, end: endOf(run, outcome, read, target, targets), ...usage });
    run.tally.tokens += usage.tokens ?? 0;
    if (outcome.kind !== 'unavailable') return 'ended';
    throw new HaltError({
      kind: 'AgentUnavailable',
      reason: outcome.message,
      nextAction: `${outcome.remedy} Then run: ${run.options.command}`,
    });
  } finally {
    await session.close();
  }
}

function placeOfSession({ task }: Run, role: Role): { attempt: number; files: string } {
  const last = currentAttempt(task);
  if (last && !last.failure)
    return { attempt: last.number, files: `${last.folder}/${last.sessions.length + 1}-${role}` };
  return { attempt: (last?.number ?? 0) + 1, files: `${task.folder}/attempt-${task.attempts.length + 1}/1-${role}` };
}

function endOf(
  run: Run,
  outcome: SessionOutcome,
  read: (reply: string) => Answer,
  used: Target,
  all: Target[],
): SessionEnd {
  if (outcome.kind === 'replied') return { kind: 'replied', answer: read(outcome.reply) };
  if (outcome.kind !== 'limited') return outcome;
  const { message, cause, resetAt } = outcome;
  const out = all.filter((other) => other === used || (cause === 'quota' && run.ports.agents.sharesQuota(used, other)));
  const until = isoTime(limitEnd(resetAt, run.task.pauses, run.settings.limits, Date.now()));
  return { kind: 'limited', message, cause, until, targets: out.map(targetKey) };
}
