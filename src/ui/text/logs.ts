import { checksFile, followUpFile, outputFile, promptFile } from '../../engine/log/file-names.ts';
import type { AttemptRecord, SessionRecord, TaskRecord } from '../../engine/log/state.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { agentLabel, titleOf } from '../report/overview.ts';
import { evidenceLines } from './evidence.ts';
import { linesOf } from './fit.ts';
import { bold, cyan } from './style.ts';

type ReadFile = (name: string) => string | null;

/** What `logs` prints. It comes a section at a time, because a night's output need not fit in memory. */
export function* logSections(own: SessionRecord[], tasks: TaskRecord[], read: ReadFile): Generator<string[]> {
  if (own.length > 0) yield [bold('═══ For the whole checklist ═══'), ''];
  yield* sessionSections(own, read);
  if (tasks.length === 0) yield ['This run has worked on no task.'];
  for (const task of tasks) {
    for (const [index, attempt] of task.attempts.entries()) {
      const failure = attempt.failure ? ` · ${attempt.failure.kind}` : '';
      yield [bold(`═══ ${titleOf(task)} (${task.id}) · attempt ${index + 1}${failure} ═══`), ''];
      yield* attemptSections(attempt, read);
    }
  }
}

function* sessionSections(sessions: SessionRecord[], read: ReadFile): Generator<string[]> {
  for (const session of sessions) {
    yield fileSection(`Prompt to ${session.role}`, read(promptFile(session)));
    yield fileSection('Sent in its place, if the conversation could go on', read(followUpFile(session)));
    yield fileSection(`Output of ${oneLine(agentLabel(session))}`, read(outputFile(session)));
  }
}

function* attemptSections(attempt: AttemptRecord, read: ReadFile): Generator<string[]> {
  yield* sessionSections(attempt.sessions, read);
  yield fileSection('Check output', read(checksFile(attempt)));
  if (attempt.evidence) yield section('Verdict', evidenceLines(attempt.evidence));
}

const fileSection = (title: string, text: string | null): string[] => (text ? section(title, linesOf(text)) : []);

const section = (title: string, lines: string[]): string[] => [cyan(`── ${title} ──`), ...lines, ''];
