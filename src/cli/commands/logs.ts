import { checksFile, outputFile, promptFile } from '../../engine/log/file-names.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { agentLabel, titleOf } from '../../ui/report/overview.ts';
import { evidenceLines, linesOf } from '../../ui/text/outcome.ts';
import { bold, cyan } from '../../ui/text/style.ts';
import type { Flags } from '../project.ts';
import { openSavedRun } from '../saved-run.ts';

export default async function logs(flags: Flags, wanted: string | undefined): Promise<number> {
  const { tasks, read } = openSavedRun(flags, wanted);
  const section = (title: string, lines: string[] | null): void =>
    printLines(lines ? [cyan(`── ${title} ──`), ...lines, ''] : []);
  const file = (title: string, name: string): void => {
    const text = read(name);
    section(title, text ? linesOf(text) : null);
  };
  if (tasks.length === 0) printLines(['This run has worked on no task.']);
  for (const task of tasks) {
    for (const [index, attempt] of task.attempts.entries()) {
      printLines([
        bold(
          `═══ ${titleOf(task)} (${task.id}) · attempt ${index + 1}${attempt.failure ? ` · ${attempt.failure.kind}` : ''} ═══`,
        ),
        '',
      ]);
      for (const session of attempt.sessions) {
        file(`Prompt to ${session.role}`, promptFile(session));
        file(`Output of ${oneLine(agentLabel(session))}`, outputFile(session));
      }
      file('Check output', checksFile(attempt));
      section('Verdict', attempt.evidence && evidenceLines(attempt.evidence));
    }
  }
  return 0;
}
