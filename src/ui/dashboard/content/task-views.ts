import { checksFile, outputFile, patchFile, promptFile } from '../../../engine/log/file-names.ts';
import type { AttemptRecord, CheckProgress, SessionRecord } from '../../../engine/log/state.ts';
import type { Pane } from '../../../live-output.ts';
import { evidenceLines } from '../../text/evidence.ts';
import { bold, cyan, dim } from '../../text/style.ts';
import { type Content, joinPanes, mapPane, paneOf, wrapped } from './content.ts';
import { patchContent } from './patch.ts';
import { reflowed } from './reflow.ts';
import type { RunPanes } from './run-panes.ts';
import { withoutEcho } from './without-echo.ts';

export type AttemptView = 'Output' | 'Checks' | 'Diff' | 'Prompt';

export function attemptContent(view: AttemptView, attempt: AttemptRecord, panes: RunPanes): Content {
  if (view === 'Checks') return checksContent(attempt, panes);
  return view === 'Diff' ? diffContent(attempt, panes) : sessionsContent(view, attempt.sessions, panes);
}

export function sessionsContent(view: 'Output' | 'Prompt', sessions: SessionRecord[], panes: RunPanes): Content {
  const promptOf = (session: SessionRecord): Pane => panes.get(promptFile(session));
  if (view === 'Prompt') return promptContent(sessionsPane(sessions, promptOf));
  return reflowed(sessionsPane(sessions, (session) => withoutEcho(panes.get(outputFile(session)), promptOf(session))));
}

/** A task with no attempt yet may be waiting for the checks of the baseline. */
export function unstartedContent(view: AttemptView, baselineCheck: CheckProgress | null, panes: RunPanes): Content {
  const showsOutput = view === 'Output' || view === 'Checks';
  return baselineCheck && showsOutput ? wrapped(panes.get(baselineCheck.file), 'end') : note('Not started yet.');
}

export const promptContent = (prompt: Pane): Content =>
  wrapped(mapPane(prompt, (line) => (line.startsWith('## ') ? bold(line) : line)));

function checksContent(attempt: AttemptRecord, panes: RunPanes): Content {
  const verdict = attempt.evidence ? evidenceLines(attempt.evidence) : [dim('Checks run when the session ends.')];
  const pane = joinPanes([paneOf([...verdict, '']), panes.get(checksFile(attempt))]);
  // Once the attempt is judged, the verdict matters more than the end of the output.
  return wrapped(pane, attempt.endedAt === null ? 'end' : 'start');
}

function diffContent(attempt: AttemptRecord, panes: RunPanes): Content {
  const patch = panes.get(patchFile(attempt));
  if (patch.length > 0) return patchContent(patch);
  return note(attempt.evidence ? 'No file changed.' : 'The diff is taken when the session ends.');
}

/** One file of each session, under headings if there are several. */
function sessionsPane(sessions: SessionRecord[], paneOfSession: (session: SessionRecord) => Pane): Pane {
  const panes = sessions.flatMap((session, index) => {
    if (sessions.length === 1) return [paneOfSession(session)];
    const heading = cyan(`── session ${index + 1}: ${session.role} ──`);
    return [paneOf(index === 0 ? [heading] : ['', heading]), paneOfSession(session)];
  });
  return joinPanes(panes);
}

const note = (text: string): Content => wrapped(paneOf([dim(text)]));
