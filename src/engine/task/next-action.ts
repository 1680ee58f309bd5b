import type { Failure } from '../log/evidence.ts';
import type { Halt, HaltKind } from '../log/halt.ts';

const ADVICE: Partial<Record<HaltKind, string>> = {
  SessionFailure: 'Read the session with "agy-runner logs", and check the agent with "agy-runner doctor".',
  Timeout: 'Split the task, or give it more time with <!-- runner timeoutMinutes: 60 -->.',
  MarkerMissing: 'Read the agent\'s reply, and answer any question in it with "agy-runner hint".',
  AgentReportedFailure: 'Remove the obstacle that the agent names, or say what to do about it with "agy-runner hint".',
  NoChanges: 'Say more exactly what should change.',
  NoMeaningfulChanges: 'Say more exactly what should change.',
  RiskGate: 'Look at the change with "agy-runner diff". A harmless secret can be let through with gates.secretsAllow.',
  BuildFailed: 'Mend the build, or undo the attempts with "agy-runner rollback".',
  TestsFailed: 'Mend the code, or undo the attempts with "agy-runner rollback".',
  TestsTampered: 'Look at the tests with "agy-runner diff", or undo the attempts with "agy-runner rollback".',
  ReadOnlyViolation: 'Name another phases.reviewModel, or do without --plan and --review.',
  ReviewRejected: 'Deal with the findings, or answer them with "agy-runner hint".',
  MergeConflict: 'Give it an "after" that names the other task, or go on with --jobs 1.',
  OperatorHalt: 'Reword the task, or undo its attempts with "agy-runner rollback".',
};

const WHEN: Record<string, string> = {
  docs: 'If documents or comments are the work',
  'no-change': 'If the task needs no change',
  'failing-tests': 'If the new tests are meant to fail for now',
  'test-changes': 'If the task is meant to change these tests',
};

/** The halt of a task whose attempts have run out. `line` is where the task stands, if it is still in the checklist. */
export function haltAfter({ kind, message, needs }: Failure, line: number | null, resumeCommand: string): Halt {
  const sentences = ADVICE[kind] ? [ADVICE[kind]] : [];
  const toType: string[] = [];
  if (needs === 'paths') {
    sentences[0] = `Look at the change with "agy-runner diff". If it is intended, add those files to the task's "paths".`;
  } else if (needs && line) {
    const comment = `<!-- runner allow: ${needs} --> to line ${line}`;
    sentences.push(`${WHEN[needs] ?? 'If that change is intended'}, add ${comment}.`);
    toType.push(comment);
  }
  const command = `${resumeCommand} --retry-failed`;
  sentences.push(`Then run: ${command}`);
  toType.push(command);
  return { kind, reason: message, nextAction: sentences.join(' '), toType };
}
