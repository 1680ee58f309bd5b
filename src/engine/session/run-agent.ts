import type { Settings } from '../config/schema.ts';
import type { SessionEnd } from '../log/events.ts';
import { outputFile, promptFile } from '../log/file-names.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activityOf, HEAD_LANE } from '../log/queries.ts';
import { isoTime } from '../text/format.ts';
import type { SessionJob, SessionServices } from './job.ts';
import { limitEnd, type ModelChoice } from './limits.ts';
import type { SessionOutcome, SessionRequest } from './ports.ts';
import { targetKey } from './targets.ts';

const MINUTE_MS = 60_000;

/** Starts the agent once, and logs how that ended. It returns when the agent's processes are dead. */
export async function runAgent(
  services: SessionServices,
  job: SessionJob,
  choice: ModelChoice,
  tree: string | null,
  signal: AbortSignal,
): Promise<void> {
  const { log, files, agents, settings } = services;
  const task = job.task?.key ?? null;
  const timeoutMinutes = job.timeoutMinutes ?? settings.timeout.taskTimeoutMinutes;
  const prepared = await job.prepare(tree, signal);
  files.writeMasked(promptFile(prepared), prepared.prompt);
  log.record({
    type: 'session.started',
    task,
    attempt: prepared.attempt,
    role: job.role,
    agent: choice.target.agent,
    model: choice.target.model,
    files: prepared.files,
    timeoutMinutes,
    tree: prepared.tree,
    outsideFiles: prepared.outsideFiles,
    listing: prepared.listing,
  });

  const request: SessionRequest = {
    target: choice.target,
    role: job.role,
    taskId: job.task?.id ?? null,
    lane: job.task?.lane ?? HEAD_LANE,
    workspace: job.workspace,
    prompt: prepared.prompt,
    promptFile: promptFile(prepared),
    outputFile: outputFile(prepared),
    taskTimeoutMs: timeoutMinutes * MINUTE_MS,
    sessionTimeoutMs: sessionTimeoutMs(job.timeoutMinutes, settings.timeout),
    mayUseGit: job.mayUseGit,
    writes: job.writes,
    isConclusive: (reply) => job.readAnswer(reply).kind !== 'none',
  };
  const session = agents.start(request, signal);
  try {
    const { outcome, tokens, costUsd, model } = await session.result;
    if (outcome.kind === 'replied') job.keepReply?.(outcome.reply);
    // Logged before the teardown, so that a crash during it does not cost the finished turn.
    log.record({ type: 'session.ended', task, end: endOf(outcome, services, job, choice), tokens, costUsd, model });
    if (outcome.kind === 'unavailable') {
      const advice = `${outcome.remedy} Then run:`;
      throw new HaltError(haltWithCommand('AgentUnavailable', outcome.message, advice, services.resumeCommand));
    }
  } finally {
    await session.close();
  }
}

/** A task's own timeout lifts the session's, which also covers the agent's start-up. */
function sessionTimeoutMs(ownMinutes: number | undefined, timeout: Settings['timeout']): number {
  const usualMs = timeout.sessionTimeoutMinutes * MINUTE_MS;
  if (ownMinutes === undefined) return usualMs;
  return Math.max(usualMs, ownMinutes * MINUTE_MS + timeout.readyTimeoutSeconds * 1000);
}

function endOf(
  outcome: SessionOutcome,
  { log, clock, agents, settings }: SessionServices,
  job: SessionJob,
  { target, targets }: ModelChoice,
): SessionEnd {
  if (outcome.kind === 'replied') return { kind: 'replied', answer: job.readAnswer(outcome.reply) };
  if (outcome.kind !== 'limited') return outcome;
  const { message, cause, resetAt } = outcome;
  const affected = targets.filter(
    (other) => other === target || (cause === 'quota' && agents.sharesQuota(target, other)),
  );
  const { pausesInARow } = activityOf(log.state, job.task?.key ?? null);
  // Another lane may have met the same limit while this session ran, and all lanes then wait for one moment.
  const knownEnd = log.state.quotaResetAt.get(targetKey(target)) ?? 0;
  const isKnown = knownEnd > Math.max(clock.now(), resetAt ?? 0);
  const until = isoTime(isKnown ? knownEnd : limitEnd(resetAt, pausesInARow, settings.limits, clock.now()));
  return { kind: 'limited', message, cause, until, targets: affected.map(targetKey) };
}
