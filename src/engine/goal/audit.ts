import { isDeepStrictEqual } from 'node:util';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { describeCounts, describeProof } from '../log/evidence.ts';
import { replyFile } from '../log/file-names.ts';
import { haltToResume, idOf, noteWithDoubts, proofOf, treeBeforePlan } from '../log/queries.ts';
import { MAX_UNCLEAR_REVIEWS } from '../log/stage.ts';
import type { RunState, SessionRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { APPROVED, REJECTED } from '../session/markers.ts';
import type { Snapshots } from '../task/ports.ts';
import { shortened } from '../task/prompts/notes.ts';
import { changesForReview } from '../task/prompts/review-changes.ts';
import { withoutCheckOutput } from '../task/task-changes.ts';
import { withUpdates } from '../task/update.ts';
import { fenced, joined, plainText } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import { isPrivate } from '../verify/protected.ts';
import { MAX_DOCUMENT_BYTES, pathOfDocument, readDocument } from './documents.ts';
import { assertTriesLeft, failureOf, ownSessionJob, sessionToJudge } from './own-session.ts';
import type { GoalPorts } from './ports.ts';
import { asProblems, assertOrderIsPossible, closedBoxes, ownScriptsOf, parseAsWritten, secretsIn } from './problems.ts';
import { failureSection, fileSection, personSection, unattendedLimits } from './prompts/sections.ts';
import { readFindings, readRequirements } from './requirements.ts';
import { beyondLimits } from './unattended.ts';

// After the last task, a fresh session holds the result against the requirements.

/** In the run's folder. Each audit finds it empty. */
const NEW_TASKS_FILE = 'audits/new-tasks.md';

/** Ask it once no task is left. A plan that has passed its audit and is merely run again gets no other, unless that is asked for. */
export function isAuditDue({
  log,
  approval,
  goalOptions,
  settings,
}: Pick<GoalPorts, 'log' | 'settings' | 'approval' | 'goalOptions'>): boolean {
  const { audits, tasksOpened } = log.state;
  const isByDefault = goalOptions.wantsAudit === null && (settings.phases.audit || Boolean(approval?.isGenerated));
  const isOwed = tasksOpened > 0 || Boolean(approval?.isGenerated && !approval.isAudited());
  return !audits.isApproved && (goalOptions.wantsAudit === true || (isByDefault && isOwed));
}

/** For the report's table. */
export function logRequirements(ports: Pick<GoalPorts, 'log' | 'checklist' | 'secrets'>, { tasks }: Checklist): void {
  const { log, secrets } = ports;
  const requirements = readRequirements(secrets.mask(readDocument(ports, 'requirements') ?? ''), tasks);
  if (!isDeepStrictEqual(requirements, log.state.requirements)) log.record({ type: 'requirements.read', requirements });
}

export function auditJob(ports: GoalPorts): SessionJob {
  const { files, checklist } = ports;
  const writes = files.locate(NEW_TASKS_FILE);
  return ownSessionJob(ports, 'audit', writes, (tree) => {
    ports.approval?.markAudited(false);
    files.writeDurable(NEW_TASKS_FILE, '');
    checklist.accept();
    logRequirements(ports, checklist.read());
    return auditPrompt(ports, tree, takesAdditions(checklist.read()) ? writes : null);
  });
}

/** Judges an audit that has ended, and appends its tasks. Throws the halt if no further audit is allowed. */
export async function settleAudit(ports: GoalPorts): Promise<void> {
  const { log, checklist, settings } = ports;
  const { audits } = log.state;
  const session = sessionToJudge(log.state);
  if (session) await judge(ports, session);
  if (audits.addition !== null) append(ports, audits.addition);
  assertTriesLeft(log, MAX_UNCLEAR_REVIEWS);

  const last = audits.verdicts.at(-1);
  if (!last || last.approved || audits.rejections === 0) return;
  if (audits.rejections < settings.phases.maxAudits && takesAdditions(checklist.read())) return;
  const refused = last.problems.length > 0 ? `\nIts tasks were not added: ${last.problems.join(' ')}` : '';
  const reason = `${plural(audits.rejections, 'audit')} rejected the result, the last with: ${last.findings}${refused}`;
  const advice =
    last.addition === null
      ? 'Mend that yourself or add tasks for it, or pass --no-audit. To have it audited again:'
      : 'Its new tasks are at the end of the checklist. To have them done and audited:';
  throw haltToResume(log.state, 'AuditRejected', reason, advice);
}

async function judge(ports: GoalPorts, session: SessionRecord): Promise<void> {
  const { log, files, checklist } = ports;
  const failure = failureOf(session);
  if (failure) {
    log.record({ type: 'session.failed', failure });
    return;
  }
  const { kind, text: findings = '' } = session.end?.kind === 'replied' ? session.end.answer : {};
  const approved = kind === 'approved';
  const written = checklist.file.readDocument(files.locate(NEW_TASKS_FILE), MAX_DOCUMENT_BYTES) ?? '';
  const hasTasks = !approved && takesAdditions(checklist.read());
  const { addition, problems } = hasTasks ? await additionFrom(ports, written) : { addition: null, problems: [] };
  const byRequirement = readFindings(files.read(replyFile(session)) ?? '');
  ports.approval?.markAudited(approved);
  log.record({ type: 'plan.audited', approved, findings, byRequirement, addition, problems });
}

/** It may be done again after a crash, and has its effect once. */
function append(ports: Pick<GoalPorts, 'log' | 'checklist' | 'secrets' | 'approval'>, addition: string): void {
  const { log, checklist, approval } = ports;
  approval?.allowAddition(addition);
  const { source } = checklist.read();
  const text = source.includes('\r\n') ? addition.replaceAll('\n', '\r\n') : addition;
  if (!source.includes(text)) checklist.file.write(source + text);
  const extended = checklist.read();
  const known = checklist.accepted()?.byKey;
  log.record({ type: 'checklist.grew', tasks: extended.tasks.flatMap(({ key }) => (known?.has(key) ? [] : key)) });
  logRequirements(ports, extended);
  log.record({ type: 'checklist.extended' });
}

// The tasks that an audit wants appended. No person reads them first, so they are held to the limits of `--yes`.

const HEADING = '## Added by audit';
const MAX_TASKS = 50;

/** A plan in JSON has no place for a box, and in a plan that is one task a new box would be part of that. */
const takesAdditions = ({ format, unit }: Checklist): boolean => format.recordsProgress && unit !== 'file';

/** The text to append for what the audit has `written`, or why there is none. */
async function additionFrom(
  ports: Pick<GoalPorts, 'settings' | 'checklist' | 'secrets' | 'head'>,
  written: string,
): Promise<{ addition: string | null; problems: string[] }> {
  const { source } = ports.checklist.read();
  const boxes = plainText(written).trim();
  if (boxes === '') return { addition: null, problems: ['The audit wrote no task.'] };
  const number = source.split(HEADING).length;
  const addition = `${source.endsWith('\n') ? '' : '\n'}\n${HEADING} ${number}\n\n${boxes}\n`;
  const problems = [
    ...(await secretsIn(ports.secrets, 'tasks.md', boxes)),
    ...asProblems(() => problemsOf(ports, parseAsWritten(ports, source), parseAsWritten(ports, source + addition))),
  ];
  return { addition: problems.length > 0 ? null : addition, problems };
}

function problemsOf(ports: Pick<GoalPorts, 'checklist' | 'head'>, before: Checklist, after: Checklist): string[] {
  const meaningOf = (item: ChecklistItem | undefined): unknown =>
    item && [item.id, item.status, item.options, item.isGroup];
  const altered = before.items.filter(
    (item) => !isDeepStrictEqual(meaningOf(item), meaningOf(after.byKey.get(item.key))),
  );
  if (altered.length > 0)
    return [
      `They would change the meaning of task ${listSome(altered.map(({ id }) => id))}. Give each an id that is not in use.`,
    ];
  const added = after.items.filter(({ key }) => !before.byKey.has(key));
  const tasks = added.filter(({ isGroup }) => !isGroup);
  if (tasks.every(({ optional }) => optional))
    return ['The audit wrote no task. A task is a list item with a box: - [ ] Add login'];
  if (tasks.length > MAX_TASKS) return [`The audit wrote over ${MAX_TASKS} tasks.`];
  return [...assertOrderIsPossible(after), ...closedBoxes(added), ...beyondLimits(tasks, ownScriptsOf(ports))];
}

const MAX_NOTES_BYTES = 12_000;
const MIN_NOTE_BYTES = 200;

/** `writes` is the file for new tasks. Null if the plan has no place for any. */
async function auditPrompt(
  ports: Pick<GoalPorts, 'log' | 'checklist' | 'head'>,
  tree: string,
  writes: string | null,
): Promise<string> {
  const { log, head, checklist } = ports;
  const { state } = log;
  const { pathOf } = head.readingCopy;
  const { source, format } = checklist.read();
  const requirements = readDocument(ports, 'requirements');
  const requirementsFile = pathOfDocument(checklist, 'requirements');
  const others = checklist.file.documents(format.documents, head.path).filter(({ path }) => path !== requirementsFile);
  return joined([
    `Audit the result of a plan in the project at ${head.readingCopy.path}. Its tasks are done, each by another session. Do not change any file of the project.`,
    fileSection('The requirements', pathOf(requirementsFile), requirements),
    fileSection('The checklist', pathOf(checklist.file.path), source),
    others.length > 0 && `These documents go with it: ${others.map(({ path }) => pathOf(path)).join(', ')}`,
    whatToJudge(state),
    notesSection(state),
    earlierAudits(state),
    personSection(state),
    await changesSection(head.snapshots, state, tree),
    failureSection(state),
    ending(ports, writes),
  ]);
}

/** A later audit has the findings of the last one, and needs only what has happened since. */
async function changesSection(snapshots: Snapshots, state: RunState, tree: string): Promise<string> {
  const { lastTree } = state.audits;
  const from = await withUpdates(snapshots, state, lastTree ?? treeBeforePlan(state) ?? tree);
  const changes = withoutCheckOutput(await snapshots.changes(from, tree), state).filter(({ path }) => !isPrivate(path));
  const shown = await changesForReview(snapshots, { from, to: tree }, changes);
  if (lastTree === null) return shown;
  return shown === ''
    ? 'No file has changed since the last audit.'
    : `What follows is only what has changed since the last audit.\n\n${shown}`;
}

const whatToJudge = ({ requirements, baseline }: RunState): string =>
  joined([
    '## What to judge',
    `Hold the project as it is now against ${requirements.length > 0 ? 'each requirement and its criteria' : 'all that the plan and its documents ask for'}. ` +
      'Each task was judged alone. So find the code and the test for each point, and try the result where that changes no file. ' +
      'Look for what fell between two tasks, parts that nothing calls, stubs, and hard-coded answers.',
    'Reject only for something that was asked for and is not there, and not for taste or further ideas. A step that is marked manual is for a person, so leave it out.',
    baseline && baseline.tests.passed > 0 && `The last run of the tests: ${describeCounts(baseline.tests)}.`,
  ]);

function notesSection(state: RunState): string {
  const accounts = state.listing.flatMap((listed) => {
    const task = state.tasks.get(listed.key);
    const proof = task && proofOf(task);
    const lines = [
      task ? noteWithDoubts(task) : state.notes.get(listed.key)?.text,
      proof && `Proof, ${describeProof(proof)}`,
      ...(task?.flags ?? []).map(({ kind, message }) => `Flag ${kind}: ${message}`),
    ].filter(Boolean);
    return listed.status === 'done' && lines.length > 0 ? { id: idOf(listed), text: lines.join('\n') } : [];
  });
  if (accounts.length === 0) return '';
  const share = Math.max(MIN_NOTE_BYTES, Math.floor(MAX_NOTES_BYTES / accounts.length));
  const entries = accounts.map(({ id, text }) => `Task ${id}: ${shortened(text, share)}`);
  return `## Notes and flags\n\nThe notes are the sessions' own words, which nothing has verified.\n\n${fenced(entries.join('\n\n'))}`;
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
