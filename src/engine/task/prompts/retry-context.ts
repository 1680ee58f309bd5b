import { describeFiles } from '../../log/evidence.ts';
import type { HaltKind } from '../../log/halt.ts';
import type { AttemptRecord } from '../../log/state.ts';
import { fenced } from '../../text/clean.ts';

const ADVICE: Partial<Record<HaltKind, string>> = {
  SessionFailure: 'The session broke off. Work in small steps, keep command output short, and ask no questions.',
  Timeout:
    'Time ran out. Make the smallest change that completes the task, and run nothing that does not end by itself.',
  MarkerMissing: 'If the work is complete, say so with the marker on a line of its own. Nobody will answer a question.',
  AgentReportedFailure: 'Look for another way, in smaller steps. If the obstacle is real, report it again.',
  NoChanges: 'Nothing in the project changed. Find the files that the task concerns and edit them there.',
  NoMeaningfulChanges: 'Comments, layout and documents are not enough for this task. Change the code itself.',
  RiskGate: 'Take back what the gate names and do the task without it. Read secrets from the environment.',
  BuildFailed: 'Mend the errors in the output above, then run the build yourself.',
  TestsFailed: 'Mend the code so that these tests pass, then run them yourself.',
  TestsTampered: 'Put the tests and their set-up back as they were, and mend the code so that they pass.',
  ReadOnlyViolation:
    'A session that was only to read changed files, and that was undone. Check that the work is complete.',
  ReviewRejected: "Deal with each of the reviewer's findings.",
  MergeConflict: 'Make the change again, on top of what is now in those files.',
  CommitFailed: 'A git hook refused the commit. Mend what it reports; leave the hook as it is.',
};

export const PARTIAL_WORK =
  '## Work already begun\n\nAn earlier session on this task was interrupted, and its partial work is still in the ' +
  'project. Look at what is there and carry on from it.';

/** What the next session is told about the attempt that failed. */
export function retryContext({ failure, evidence }: AttemptRecord, attempt: number, maxAttempts: number): string {
  if (!failure) return '';
  const failed = (evidence?.findings ?? []).filter(({ result }) => result === 'failed');
  return [
    `## The previous attempt failed\n\nThis is attempt ${attempt} of ${maxAttempts}. Do not repeat what went wrong.`,
    `Failure: ${failure.kind}: ${failure.message}`,
    failed.length > 0 && `Failed checks: ${failed.map(({ name }) => name).join(', ')}`,
    evidence?.fileCount
      ? `Changed so far, and still in place: ${describeFiles(evidence, 20)}`
      : 'No file has changed so far.',
    failure.output?.trim() && `The end of the output:\n\n${fenced(failure.output)}`,
    ADVICE[failure.kind] ?? 'Try another way.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
