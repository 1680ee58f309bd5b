import QuickLRU from 'quick-lru';
import { type RunEvent, taskKeyOf } from '../../engine/log/events.ts';
import { checksFile, outputFile, patchFile, promptFile } from '../../engine/log/file-names.ts';
import { applyEvent } from '../../engine/log/fold.ts';
import { activeTasks } from '../../engine/log/queries.ts';
import { type AttemptRecord, emptyState, type TaskRecord } from '../../engine/log/state.ts';
import type { Pane } from '../../live-output.ts';
import type { RunSource } from '../source.ts';
import { colourDiff } from '../text/diff.ts';
import { describeEvent, timeOfDay } from '../text/events.ts';
import { printable, wrap } from '../text/fit.ts';
import { evidenceLines, linesOf } from '../text/outcome.ts';
import { bold, cyan, dim } from '../text/style.ts';
import { paneOf, reflowed, wrapped } from './reflow.ts';
import type { Content } from './scroll.ts';

export const RUN_VIEWS = ['Output', 'Checks', 'Diff', 'Prompt', 'Log'] as const;
export type RunView = (typeof RUN_VIEWS)[number];

const note = (text: string): Content => wrapped(paneOf([dim(text)]));

const joined = (panes: Pane[]): Pane => ({
  length: panes.reduce((total, { length }) => total + length, 0),
  line(index) {
    let rest = index;
    for (const pane of panes) {
      if (rest < pane.length) return pane.line(rest);
      rest -= pane.length;
    }
    return '';
  },
});

/** In a narrow pane a file's five header lines are one. */
function diffContent(patch: Pane): Content {
  const lines = wrapped({ length: patch.length, line: (index) => colourDiff(linesOf(patch.line(index))[0] ?? '') });
  const inHeader = (index: number): boolean =>
    /^(index |--- |\+\+\+ |new file|deleted file|similarity)/.test(patch.line(index)) &&
    (patch.line(index - 1).startsWith('diff --git ') || /^rename /.test(patch.line(index - 1)) || inHeader(index - 1));
  return {
    ...lines,
    rowsAt(index, width) {
      const path = /^diff --git .* "?b\/(.*?)"?$/.exec(patch.line(index))?.[1];
      if (path === undefined) return inHeader(index) ? [] : lines.rowsAt(index, width);
      const note = /^(new|deleted) file/.exec(patch.line(index + 1))?.[1];
      return [...(index > 0 ? [''] : []), ...wrap(bold(printable(path)) + (note ? dim(` (${note})`) : ''), width)];
    },
  };
}

/** The five views of a task's attempt, from the live output or the run's files. */
export class Views {
  private readonly files = new QuickLRU<string, { stamp: string; lines: string[] }>({ maxSize: 8 });
  private readonly log = {
    state: emptyState(),
    read: 0,
    stamp: '',
    lines: [] as { folder: string | undefined; text: string }[],
  };

  constructor(private readonly source: RunSource) {}

  content(view: RunView, task: TaskRecord | undefined, attempt: AttemptRecord | undefined): Content {
    const { check } = this.source.state.own;
    if (view === 'Log') return wrapped(paneOf(this.logOf(task)), true);
    if (!attempt) {
      const isBaseline = view === 'Output' || view === 'Checks';
      return check && isBaseline ? wrapped(this.pane(check.file), true) : note('Not started yet.');
    }
    if (view === 'Checks') {
      const output = this.pane(checksFile(attempt));
      const evidence = attempt.evidence ? evidenceLines(attempt.evidence) : [dim('Checks run when the session ends.')];
      // Once it is judged, the verdict matters more than the end of the output.
      return wrapped(joined([paneOf([...evidence, '']), output]), attempt.endedAt === null);
    }
    if (view === 'Diff') {
      const patch = this.pane(patchFile(attempt));
      if (patch.length === 0)
        return note(attempt.evidence ? 'No file changed.' : 'The diff is taken when the session ends.');
      return diffContent(patch);
    }
    const sessions = joined(
      attempt.sessions.flatMap((session, index) => [
        paneOf(
          attempt.sessions.length > 1
            ? [...(index > 0 ? [''] : []), cyan(`── session ${index + 1}: ${session.role} ──`)]
            : [],
        ),
        this.pane(view === 'Output' ? outputFile(session) : promptFile(session)),
      ]),
    );
    return view === 'Output'
      ? reflowed(sessions)
      : wrapped({ length: sessions.length, line: (index) => sessions.line(index).replace(/^## .*/, bold) });
  }

  private pane(name: string): Pane {
    if (this.source.liveOutputs[0]?.file === name) return this.source.liveOutputs[0].pane;
    const stamp = this.source.stamp(name);
    let file = this.files.get(name);
    if (file?.stamp !== stamp) {
      file = {
        stamp,
        lines:
          this.source
            .read(name)
            ?.replace(/\n$/, '')
            .split('\n')
            .filter((line, _, all) => line !== '' || all.length > 1) ?? [],
      };
      this.files.set(name, file);
    }
    return paneOf(file.lines);
  }

  /** Each event is described in the state that it led to, so the log is folded once more, a piece at a time. */
  private logOf(task: TaskRecord | undefined): string[] {
    const { log } = this;
    const stamp = this.source.stamp('events.jsonl');
    const text = stamp === log.stamp ? '' : (this.source.read('events.jsonl') ?? '').slice(log.read);
    log.stamp = stamp;
    for (const line of text.split('\n').slice(0, -1)) {
      log.read += line.length + 1;
      const event: RunEvent = JSON.parse(line);
      applyEvent(log.state, event);
      const described = describeEvent(event, log.state);
      const folder = (taskKeyOf(event) ? log.state.tasks.get(taskKeyOf(event) ?? '') : activeTasks(log.state)[0])
        ?.folder;
      if (described !== null) log.lines.push({ folder, text: `${dim(timeOfDay(event.at))} ${described}` });
    }
    return log.lines.filter(({ folder }) => !task || folder === task.folder).map((line) => line.text);
  }
}
