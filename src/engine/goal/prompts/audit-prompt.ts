import { describeCounts } from '../../log/evidence.ts';
import { allRecords, noteOf } from '../../log/queries.ts';
import type { RunState } from '../../log/state.ts';
import { APPROVED, REJECTED } from '../../session/markers.ts';
import { shortened } from '../../task/prompts/notes.ts';
import { changesForReview } from '../../task/prompts/review-changes.ts';
import { withoutCheckOutput } from '../../task/task-changes.ts';
import { fenced } from '../../text/clean.ts';
import { isPrivate } from '../../verify/protected.ts';
import { pathOfDocument, readDocument } from '../documents.ts';
import type { GoalPorts } from '../ports.ts';
import { failureSection, fileSection, joined, personSection, unattendedLimits } from './sections.ts';

const MAX_NOTES_BYTES = 12_000;
const MIN_NOTE_BYTES = 200;

/** `writes` is the file for new tasks. Null if the plan has no place for any. */
export async function auditPrompt(
  ports: Pick<GoalPorts, 'log' | 'checklist' | 'head'>,
  tree: string,
  writes: string | null,
): Promise<string> {
  const { log, head, checklist } = ports;
  const { state } = log;
  const { source, format } = checklist.read();
  const requirements = readDocument(ports, 'requirements');
  const requirementsFile = pathOfDocument(checklist, 'requirements');
  const others = checklist.file.documents(format.documents, head.path).filter(({ path }) => path !== requirementsFile);
  const from = allRecords(state)[0]?.baseline.tree ?? tree;
  const changes = withoutCheckOutput(await head.snapshots.changes(from, tree), state).filter(
    ({ path }) => !isPrivate(path),
  );
  return joined([
    `Audit the result of a plan in the project at ${head.path}. Its tasks are done, each by another session. Do not change any file of the project.`,
    fileSection('The requirements', requirementsFile, requirements),
    fileSection('The checklist', checklist.file.path, source),
    others.length > 0 && `These documents go with it: ${others.map(({ path }) => path).join(', ')}`,
    whatToJudge(state),
    notesSection(state),
    earlierAudits(state),
    personSection(state),
    await changesForReview(head.snapshots, { from, to: tree }, changes),
    failureSection(state),
    ending(ports, writes),
  ]);
}

const whatToJudge = ({ requirements, baseline }: RunState): string =>
  joined([
    '## What to judge',
    `Hold the project as it is now against ${requirements.length > 0 ? 'each requirement and its criteria' : 'all that the plan and its documents ask for'}. ` +
      'A tick only says that the checks passed. So find the code and the test for each point, and try the result where that changes no file. ' +
      'Look for what fell between two tasks, parts that nothing calls, stubs, and hard-coded answers.',
    'Reject only for something that was asked for and is not there, and not for taste or further ideas. A step that is marked manual is for a person, so leave it out.',
    baseline && baseline.tests.passed > 0 && `The last run of the tests: ${describeCounts(baseline.tests)}.`,
  ]);

function notesSection(state: RunState): string {
  const tasks = allRecords(state).filter((task) => task.state === 'done' && (noteOf(task) || task.flags.length > 0));
  if (tasks.length === 0) return '';
  const share = Math.max(MIN_NOTE_BYTES, Math.floor(MAX_NOTES_BYTES / tasks.length));
  const entries = tasks.map((task) => {
    const flags = task.flags.map(({ kind, message }) => `Flag ${kind}: ${message}`);
    return `Task ${task.id}: ${shortened([noteOf(task), ...flags].filter(Boolean).join('\n'), share)}`;
  });
  return `## Notes and flags\n\nThe notes are the sessions' own words, which nothing has verified.\n\n${fenced(shortened(entries.join('\n\n'), 2 * MAX_NOTES_BYTES))}`;
}

function earlierAudits({ audits }: RunState): string {
  const rejections = audits.verdicts.filter(({ approved }) => !approved);
  if (rejections.length === 0) return '';
  const problems = rejections.at(-1)?.problems ?? [];
  return joined([
    '## Earlier audits\n\nThey rejected the result for these reasons. See whether each has been dealt with.',
    ...rejections.map(({ findings }) => fenced(findings)),
    problems.length > 0 && `The runner refused the tasks of the last one:\n\n${fenced(problems.join('\n'))}`,
  ]);
}

const ending = (ports: Pick<GoalPorts, 'log' | 'head'>, writes: string | null): string =>
  joined([
    '## How to end',
    writes !== null &&
      `If you reject, first write the tasks that would close the gaps to ${writes}, and nothing else. They are appended to the checklist, and each ` +
        'goes to a fresh session that has not seen your reply. Write each as "- [ ] <id>. <what to do> (<requirements>)", with an id that is not in ' +
        `use, and with the paths and the test to add in indented lines under it. Most tasks need no options. ` +
        `Any go in a comment at the end of the task's first line, as in <!-- runner allow: docs -->. ${unattendedLimits(ports.head)}`,
    ports.log.state.requirements.length > 0 &&
      'In your reply give one line for each requirement, which starts with its id and says "met" or "not met", and then the evidence in a sentence.',
    'Nobody will answer a question. End your reply with a blank line and then your verdict, at the start of its line and ' +
      `without the quotes: "${APPROVED}" if all is met, or "${REJECTED}: <findings>".`,
  ]);
