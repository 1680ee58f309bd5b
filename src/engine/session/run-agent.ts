import type { Settings } from '../config/schema.ts';
import { DiskFullError, isDiskFull } from '../errors.ts';
import type { SessionEnd } from '../log/events.ts';
import { evidenceFolder, followUpFile, outputFile, promptFile } from '../log/file-names.ts';
import { HaltError, haltWithCommand } from '../log/halt.ts';
import { activityOf, HEAD_LANE, isWork, resumeCommandOf } from '../log/queries.ts';
import { isoTime, plural } from '../text/format.ts';
import { continuationOf, type SessionJob } from './job.ts';
import { limitEnd, type ModelChoice } from './limits.ts';
import type { LateHints, SessionOutcome, SessionPorts, SessionRequest } from './ports.ts';
import { sandboxAdviceOnSession } from './sandbox-advice.ts';
import { targetKey } from './targets.ts';

const MINUTE_MS = 60_000;
const RECHECK_AFTER_MS = 10_000;

/** Starts the agent once, and logs how that ended. It returns when the agent's processes are dead. */
export async function runAgent(
  ports: SessionPorts,
  job: SessionJob,
  choice: ModelChoice,
  signal: AbortSignal,
): Promise<void> {
  const { log, files, agents, settings } = ports;
  const task = job.task?.key ?? null;
  const timeoutMinutes = job.timeoutMinutes ?? settings.timeout.taskTimeoutMinutes;
  const prepared = await job.prepare(signal);
  const prompt = withRuleOnSubagents(prepared.prompt, settings.terminal.subagents);
  files.writeMasked(promptFile(prepared), prompt);
  const { role, writes } = job;
  const isReadOnly = !isWork({ role }) && writes === undefined;
  const promptPath = files.locate(promptFile(prepared));
  const next = { role, writes, isReadOnly, promptPath, agent: choice.target.agent, tree: prepared.tree };
  const continuation = prepared.past ? continuationOf(prepared.past, next) : null;
  if (continuation) files.writeMasked(followUpFile(prepared), continuation.prompt);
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
    continues: continuation?.conversation,
    hints: prepared.hints?.length ? prepared.hints : undefined,
  });

  const request: SessionRequest = {
    target: choice.target,
    role: job.role,
    taskId: job.task?.id ?? null,
    lane: job.task?.lane ?? HEAD_LANE,
    workspace: job.workspace,
    prompt,
    continuation,
    promptFile: promptFile(prepared),
    outputFile: outputFile(prepared),
    taskTimeoutMs: timeoutMinutes * MINUTE_MS,
    sessionTimeoutMs: sessionTimeoutMs(job.timeoutMinutes, settings.timeout),
    mayUseGit: job.mayUseGit,
    mayOpenSecretFile: (path) => job.mayOpenSecretFile?.(path) ?? false,
    isReadOnly,
    writes,
    isConclusive: (reply) => job.readAnswer(reply).kind !== 'none',
    claimsDone: (reply) => ['completed', 'alreadyDone'].includes(job.readAnswer(reply).kind),
    takeLateHints: lateHintsTaker(ports, job, prepared.hints ?? []),
    evidenceFolder: isWork({ role }) ? evidenceFolder(prepared) : null,
  };
  const session = agents.start(request, signal);
  try {
    const { outcome, ...measured } = await session.result;
    if (outcome.kind === 'replied') job.keepReply?.(outcome.reply);
    // Logged before the teardown, so that a crash during it does not cost the finished turn.
    const end = endOf(outcome, ports, job, choice);
    const fullFolder = job.findFullDisk?.(isDiskFull(outcome.kind === 'replied' ? outcome.reply : outcome.message));
    log.record({ type: 'session.ended', task, end, ...measured, metFullDisk: fullFolder ? true : undefined });
    if (settings.budget.maxTokens !== null && outcome.kind === 'replied' && measured.tokens === null)
      log.notice('warning', 'The agent gave no tokens for a session, so budget.maxTokens does not count that one.');
    if (fullFolder) throw new DiskFullError(fullFolder);
    if (end.kind === 'unavailable') {
      const advice = `${sandboxAdviceOnSession(ports, prepared, end.message)}${end.remedy} Then run:`;
      throw new HaltError(haltWithCommand('AgentUnavailable', end.message, advice, resumeCommandOf(ports.log.state)));
    }
  } finally {
    const evidence = await session.close();
    if (task !== null && evidence.length > 0) log.record({ type: 'session.showed', task, evidence });
  }
}

function lateHintsTaker({ log }: SessionPorts, job: SessionJob, inPrompt: number[]): () => LateHints | null {
  const given = [...inPrompt];
  return () => {
    const late = job.lateHints?.(given);
    const { task } = job;
    if (!late || !task) return null;
    const { hints, prompt } = late;
    given.push(...hints);
    return { prompt, confirm: () => log.record({ type: 'session.hinted', task: task.key, hints }) };
  };
}

/** A task's own timeout lifts the session's, which also covers the agent's start-up. */
function sessionTimeoutMs(ownMinutes: number | undefined, timeout: Settings['timeout']): number {
  const usualMs = timeout.sessionTimeoutMinutes * MINUTE_MS;
  if (ownMinutes === undefined) return usualMs;
  return Math.max(usualMs, ownMinutes * MINUTE_MS + timeout.readyTimeoutSeconds * 1000);
}

function endOf(
  outcome: SessionOutcome,
  { log, clock, agents, settings }: SessionPorts,
  job: SessionJob,
  { target, targets }: ModelChoice,
): SessionEnd {
  if (outcome.kind === 'replied') return { kind: 'replied', answer: job.readAnswer(outcome.reply) };
  const { pausesInARow, limit } = activityOf(log.state, job.task?.key ?? null);
  if (outcome.kind === 'unavailable') {
    const { message, remedy, recheck } = outcome;
    const isMidRun = (log.state.launch?.sessionsStarted ?? 0) > 1;
    const mayPass = recheck === 'always' || (recheck === 'inMidRun' && isMidRun);
    if (!mayPass || limit?.cause === 'recheck') return { kind: 'unavailable', message, remedy };
    const until = isoTime(clock.now() + Math.min(settings.limits.pauseSeconds * 1000, RECHECK_AFTER_MS));
    return { kind: 'limited', message, cause: 'recheck', until, targets: [targetKey(target)] };
  }
  if (outcome.kind !== 'limited') return outcome;
  const { message, cause, resetAt } = outcome;
  const affected = targets.filter(
    (other) => other === target || (cause === 'quota' && agents.sharesQuota(target, other)),
  );
  // Another lane may have met the same limit while this session ran, and all lanes then wait for one moment.
  const knownEnd = log.state.quotaResetAt.get(targetKey(target)) ?? 0;
  const isKnown = knownEnd > Math.max(clock.now(), resetAt ?? 0);
  const until = isoTime(isKnown ? knownEnd : limitEnd(resetAt, pausesInARow, settings.limits, clock.now()));
  return { kind: 'limited', message, cause, until, targets: affected.map(targetKey) };
}

/** `allowed` is `terminal.subagents`. */
export function withRuleOnSubagents(prompt: string, allowed: number | null): string {
  if (allowed === null) return prompt;
  if (allowed === 0) return `${prompt}\n\nDo not start subagents. Do all of the work yourself.`;
  return `${prompt}\n\nUse at most ${plural(allowed, 'subagent')}, and let none of them start another. Wait for them before you end.`;
}
