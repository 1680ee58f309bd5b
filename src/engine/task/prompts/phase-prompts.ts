import { describeBeforeAndAfter, type Evidence, type Flag } from '../../log/evidence.ts';
import { APPROVED, REJECTED } from '../../session/markers.ts';
import { fenced } from '../../text/clean.ts';
import { owesCode } from '../../verify/review.ts';
import { type Briefing, checkCommands, describeTask, WHEN_TO_ASK } from './task-prompt.ts';

const READ_ONLY = 'This session is read-only: do not create, change or delete any file.';
const VERDICT =
  '## How to end\n\nNobody will answer a question. End your reply with a blank line and then your verdict, alone on its ' +
  `line, with no word before it and without the quotes: "${APPROVED}" if nothing must change, or ` +
  `"${REJECTED}: <findings>" with what must change and why.`;

const joined = (parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n\n');

export function approachPrompt(briefing: Briefing): string {
  const { workspace, task, tasksFile, settings } = briefing;
  const commands = checkCommands(briefing);
  return joined([
    `Plan one task in the project at ${workspace}. It is on line ${task.line} of the checklist ${tasksFile}. ` +
      `Another session will carry it out. ${READ_ONLY}`,
    describeTask(briefing),
    commands.length > 0 && `The work will be checked with: ${commands.join('; ')}`,
    briefing.notes,
    briefing.fromPerson,
    '## How to end',
    WHEN_TO_ASK,
    'Otherwise study the code that the task touches. Then reply with acceptance criteria that can be checked, ' +
      'and a short plan that names the files to change and the tests to write. After a blank line, put ' +
      `"${settings.completion.successMarkers[0]}" alone on the last line, without the quotes.`,
  ]);
}

export const approachSection = (approach: string): string =>
  `## Plan\n\nA planning session wrote this for you:\n\n${fenced(approach)}`;

export interface ReviewSubject {
  workspace: string;
  /** Null for uncommitted changes that belong to no task. */
  briefing: Briefing | null;
  /** What the session of `--plan` wrote. */
  approach: string | null;
  /** The list of files and their diff, as sections. */
  changes: string;
  /** What the runner's own checks found. Null if none ran. */
  results: Pick<Evidence, 'findings' | 'tests'> | null;
  flags: Flag[];
  /** The implementing session's closing words. */
  note: string;
  /** What earlier reviews of this task asked for, oldest first. */
  earlierFindings: string[];
  /** How the last review of this very work ended, if it gave no verdict. */
  unclearEnding: string | null;
  /** The agent's reason, if it claims that the task needed no work. */
  alreadyDone: string | null;
}

export function reviewPrompt(subject: ReviewSubject): string {
  const { workspace, briefing, approach, results, flags, note, earlierFindings, unclearEnding } = subject;
  return joined([
    `Review ${briefing ? 'the work on one task' : 'the uncommitted changes'} in the project at ${workspace}. ${READ_ONLY}`,
    briefing && describeTask(briefing),
    approach && approachSection(approach),
    briefing?.fromPerson ?? null,
    '## What to judge',
    ...whatToJudge(subject),
    results && resultsSection(results),
    flags.length > 0 &&
      `## Flags raised by the runner\n\n${flags.map(({ kind, message }) => `- ${kind}: ${message}`).join('\n')}`,
    note && `## The agent's note\n\nThese are its own words, which nothing has verified:\n\n${fenced(note)}`,
    earlierFindings.length > 0 &&
      joined([
        '## Your earlier findings\n\nEarlier reviews rejected this task for these reasons. See whether each has been dealt with.',
        ...earlierFindings.map((findings) => fenced(findings)),
      ]),
    subject.changes,
    unclearEnding !== null &&
      `## Your last review gave no clear verdict\n\nSo the same work is back with you.\n\n${fenced(`It ended: "${unclearEnding}"`)}`,
    VERDICT,
  ]);
}

function resultsSection({ findings, tests }: Pick<Evidence, 'findings' | 'tests'>): string {
  const lines = findings.map(({ name, result, detail }) => `- ${name} ${result}: ${detail}`);
  if (tests) lines.push(`- Tests: ${describeBeforeAndAfter(tests)}`);
  return `## Results of the runner's checks\n\n${lines.join('\n')}`;
}

function whatToJudge({ briefing, flags, alreadyDone }: ReviewSubject): string[] {
  const approveIfAllIsThere = 'Approve only if you find in the project all that the task asks for.';
  if (alreadyDone !== null) {
    const claim = `The agent did no work and claims that the task was already done:\n\n${fenced(alreadyDone)}`;
    return [claim, `Do not take its word. ${approveIfAllIsThere}`];
  }
  const paragraphs = [
    'Approve only if the change is correct and complete. Look for hard-coded answers, stubs, weakened tests and unrelated edits.',
  ];
  if (briefing && owesCode(briefing.permissions, flags)) {
    paragraphs.push(`This task may call for code, and the agent may have changed none. ${approveIfAllIsThere}`);
  }
  if (briefing?.permissions.kinds.includes('removal') && flags.some(({ kind }) => kind === 'removedTests')) {
    paragraphs.push(
      'Tests or assertions were deleted, as the flag removedTests and the diff show. Approve only if each of them ' +
        'covered what the task removes. Reject if any covered behaviour that is meant to stay.',
    );
  }
  return paragraphs;
}
