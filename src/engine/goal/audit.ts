import { isDeepStrictEqual } from 'node:util';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { replyFile } from '../log/file-names.ts';
import { haltToResume } from '../log/queries.ts';
import { MAX_UNCLEAR_REVIEWS } from '../log/stage.ts';
import type { SessionRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { plainText } from '../text/clean.ts';
import { listSome, plural } from '../text/format.ts';
import { MAX_DOCUMENT_BYTES, readDocument } from './documents.ts';
import { assertTriesLeft, failureOf, ownSessionJob, sessionToJudge } from './own-session.ts';
import type { GoalPorts } from './ports.ts';
import { asProblems, assertOrderIsPossible, closedBoxes, ownScriptsOf, parseAsWritten, secretsIn } from './problems.ts';
import { auditPrompt } from './prompts/audit-prompt.ts';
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
