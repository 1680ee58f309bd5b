import type { Flag } from '../../log/evidence.ts';
import { APPROVED, REJECTED } from '../../session/markers.ts';
import { fenced } from '../../text/clean.ts';
import { owesCode } from '../../verify/review.ts';
import { type Briefing, describeTask } from './task-prompt.ts';

const MAX_DIFF_CHARACTERS = 100_000;
const READ_ONLY = 'This session is read-only: do not create, change or delete any file. Nobody will answer a question.';
const VERDICT =
  '## How to end\n\nEnd your reply with a blank line and then your verdict, alone on its line and without the quotes: ' +
  `"${APPROVED}" if nothing must change, or "${REJECTED}: <findings>" with what must change and why.`;

export const planPrompt = (briefing: Briefing): string =>
  [
    `Plan one task in the project at ${briefing.workspace}. Another session will carry it out. ${READ_ONLY}`,
    describeTask(briefing),
    '## How to end\n\nStudy the code that the task touches. Then reply with acceptance criteria that can be checked, ' +
      'and a short plan that names the files to change and the tests to write. After a blank line, put ' +
      `"${briefing.settings.completion.successMarkers[0]}" alone on the last line, without the quotes.`,
  ].join('\n\n');

export const planSection = (plan: string): string =>
  `## Plan\n\nA planning session wrote this for you:\n\n${fenced(plan)}`;

export interface ReviewSubject {
  workspace: string;
  /** Null for uncommitted changes that belong to no task. */
  briefing: Briefing | null;
  plan: string | null;
  patch: string;
  flags: Flag[];
  /** The agent's reason, if it claims that the task needed no work. */
  alreadyDone: string | null;
}

export function reviewPrompt(subject: ReviewSubject): string {
  const { workspace, briefing, plan, patch, flags } = subject;
  const cut = patch.length > MAX_DIFF_CHARACTERS ? '\n\nThe diff is cut short here; read the files for the rest.' : '';
  return [
    `Review ${briefing ? 'the work on one task' : 'the uncommitted changes'} in the project at ${workspace}. ${READ_ONLY}`,
    briefing && describeTask(briefing),
    plan && planSection(plan),
    ...whatToJudge(subject),
    flags.length > 0 &&
      `## Flags raised by the runner\n\n${flags.map(({ kind, message }) => `- ${kind}: ${message}`).join('\n')}`,
    patch.trim() && `## Diff\n\n${fenced(patch.slice(0, MAX_DIFF_CHARACTERS), 'diff')}${cut}`,
    VERDICT,
  ]
    .filter(Boolean)
    .join('\n\n');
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
