import type { TaskStatus } from '../../../engine/log/events.ts';
import type { AgentEvidence } from '../../../engine/log/evidence.ts';
import { patchFile } from '../../../engine/log/file-names.ts';
import { listNeeds, verdictOfRun } from '../../../engine/log/needs.ts';
import { agentEvidenceOf } from '../../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../../engine/log/state.ts';
import { figuresOfTask, hasSeveralAgents, sectionsAfterTasks, sectionsBeforeTasks, storyOf } from '../markdown.ts';
import { planTitle, totalsLine } from '../overview.ts';
import { type Patch, readPatch } from '../patch.ts';
import type { Round } from '../rounds.ts';
import { describeOutcome, roundsOf } from '../rounds.ts';
import { verdictLine } from '../verdict.ts';
import type { DiffBudget } from './diff.ts';
import { newDiffBudget, renderDiff } from './diff.ts';
import { fromMarkdown, Html, html } from './html.ts';
import { PAGE_STYLES } from './styles.ts';
import { anchorOf, renderTimeline } from './timeline.ts';

// `report.html`: one file with no script, which loads nothing.

/** With more tasks than this, only those that need the person are open. */
const MAX_OPEN_TASKS = 12;
const MAX_EVIDENCE_BYTES = 20_000_000;
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const MARKS: Record<TaskStatus, string> = { open: '○', running: '◐', done: '✓', failed: '✗', skipped: '–' };

/** A run's folder. */
interface PageSources {
  read(name: string): string | null;
  readBytes(name: string): Buffer | null;
  mask(text: string): string;
}

/** What the page may still take in, and what it is made from. */
interface Making extends PageSources {
  diffs: DiffBudget;
  evidenceBytesLeft: number;
  namesAgent: boolean;
}

export function renderPage(state: RunState, sources: PageSources): string {
  const { mask } = sources;
  const markdown = (sections: string[]): Html => fromMarkdown(mask(sections.join('\n\n')));
  const title = mask(planTitle(state));
  const rounds = roundsOf(state);
  const inNeed = new Set(listNeeds(state).map(({ task }) => task));
  const making = {
    ...sources,
    diffs: newDiffBudget(),
    evidenceBytesLeft: MAX_EVIDENCE_BYTES,
    namesAgent: hasSeveralAgents(state),
  };
  const isOpen = ({ record }: Round): boolean => rounds.length <= MAX_OPEN_TASKS || inNeed.has(record?.id ?? '');
  const verdict = state.started?.goal
    ? null
    : html`<p class="verdict ${verdictOfRun(state)}">${mask(verdictLine(state))}</p>`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${title} · agy-runner</title>
<style>${new Html(PAGE_STYLES)}</style>
</head>
<body>
<header>
<p class="quiet">agy-runner · run ${state.started?.runId} · ${state.ended?.outcome ?? 'unfinished'}</p>
<h1>${title}</h1>
${verdict}
<p class="quiet">${totalsLine(state)}</p>
</header>
<main>
${markdown(sectionsBeforeTasks(state))}
${renderTimeline(state, mask)}
${rounds.length > 0 && html`<h2>Tasks</h2>`}
${rounds.map((round) => renderRound(state, round, isOpen(round), making))}
${markdown(sectionsAfterTasks(state))}
</main>
</body>
</html>
`.source;
}

function renderRound(state: RunState, round: Round, isOpen: boolean, making: Making): Html {
  const { mask, namesAgent } = making;
  const { title, status, record } = round;
  const heading = html`<span class="mark ${status}" title="${status}">${MARKS[status]}</span> <b>${mask(title)}</b>
<span class="outcome">${mask(describeOutcome(round))}</span>`;
  if (!record) return html`<p class="task">${heading}</p>`;
  const patch = lastPatchOf(record, making);
  return html`<details class="task" id="${anchorOf(record.folder)}"${isOpen && html` open`}><summary>${heading}</summary>
<p class="quiet">${mask(figuresOfTask(record, namesAgent).join(' · '))}</p>
${fromMarkdown(mask(storyOf(state, record).join('\n\n')))}
${renderEvidence(record, making)}
${patch && renderDiff(patch, record.id, isOpen, making.diffs)}
</details>
`;
}

/** Null if none of its attempts has saved one. */
function lastPatchOf(task: TaskRecord, { read, mask }: PageSources): Patch | null {
  for (const attempt of task.attempts.toReversed()) {
    const text = read(patchFile(attempt));
    if (text !== null) return readPatch(mask(text), task);
  }
  return null;
}

function renderEvidence(task: TaskRecord, making: Making): Html | null {
  const { files, isOfLastAttempt } = agentEvidenceOf(task);
  if (files.length === 0) return null;
  return html`<section class="evidence"><h3>The agent's own account</h3>
<p class="quiet">The agent left this${!isOfLastAttempt && ' in an earlier attempt'}. The runner has not checked it, and the tick does not rest on it.</p>
${files.map((file) => html`<figure><figcaption>${making.mask(file.name)}</figcaption>${contentOf(file, making)}</figure>`)}
</section>`;
}

function contentOf(evidence: AgentEvidence, making: Making): Html {
  const leftOut = (reason: string): Html => html`<p class="quiet">Left out, because ${reason}.</p>`;
  if (evidence.kind === 'leftOut') return leftOut(evidence.reason);
  const bytes = making.readBytes(evidence.file);
  if (bytes === null) return leftOut('its copy is gone');
  if (bytes.length > making.evidenceBytesLeft)
    return leftOut(`the page is full. It is ${evidence.file} in the run's folder`);
  making.evidenceBytesLeft -= bytes.length;
  if (evidence.kind === 'text') return html`<pre>${making.mask(bytes.toString())}</pre>`;
  const type = evidence.file.split('.').at(-1);
  return html`<img loading="lazy" alt="${making.mask(evidence.name)}" src="data:image/${type};base64,${new Html(bytes.toString('base64'))}">`;
}
