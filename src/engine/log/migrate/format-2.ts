import { z } from 'zod';
import { FORMAT_1, PARTS } from './format-1.ts';

// Format 2, as it was stored: format 1, and how it differs. It is frozen too.

const string = z.string();
const number = z.number();
const boolean = z.boolean();
const strings = z.array(string);
const time = z.iso.datetime();
const task = string;
const taskIfAny = task.nullable();

const { counts, evidence } = PARTS;
const halt = PARTS.halt.extend({ toType: strings });
const failure = PARTS.failure.extend({ isFree: boolean.optional() });
const listedTask = PARTS.listedTask.extend({ kinds: strings.optional(), manual: z.enum(['now', 'later']).optional() });
const baseline = z.object({
  tree: string,
  file: string,
  digest: string.optional(),
  tests: counts,
  red: strings,
  expectedFailures: strings,
  stages: strings.optional(),
});
const answer = z.object({ kind: string, text: string, note: string.optional(), subject: string.optional() });
const sessionEnd = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('replied'), answer }),
  z.object({ kind: z.enum(['failed', 'timeout']), message: string }),
  z.object({ kind: z.literal('unavailable'), message: string, remedy: string }),
  z.object({ kind: z.literal('limited'), message: string, cause: string, until: time, targets: strings }),
]);
const command = z.object({
  type: string,
  task: taskIfAny.optional(),
  questions: strings.optional(),
  session: string.optional(),
  text: string.optional(),
});
const reopened = z.object({
  task,
  reason: string,
  wasUndone: boolean,
  answers: z.array(z.object({ question: string, answer: string })),
});

export const FORMAT_2 = {
  ...FORMAT_1,
  'run.started': {
    ...FORMAT_1['run.started'],
    version: z.literal(2),
    readsUnits: boolean.optional(),
    goal: z.object({ text: string, source: string.nullable() }).optional(),
  },
  'run.inherited': {
    notes: z.array(z.object({ task, text: string, files: strings })),
    hints: z.array(z.object({ task: taskIfAny, text: string })),
    reopened: z.array(reopened),
  },
  'run.launched': {
    ...FORMAT_1['run.launched'],
    jobs: number.optional(),
    usesKinds: boolean.optional(),
    kept: z.record(string, z.union([boolean, number])).optional(),
  },
  'command.accepted': { command, source: string, receipt: string.optional() },
  'command.rejected': { command: command.nullable(), source: string, reason: string, receipt: string.optional() },
  'reopening.refused': { command, reason: string },
  'checklist.read': { ...FORMAT_1['checklist.read'], insert: z.array(listedTask) },
  'checklist.titled': { title: string },
  'checklist.kept': { digest: string },
  'checklist.grew': { tasks: strings },
  'checklist.annotated': { task, was: string, text: string },
  'checklist.archived': { task, to: string, withFolder: boolean.optional() },
  'checklist.extended': {},
  'tasks.classified': { answers: z.array(z.object({ task, id: string, kinds: strings })) },
  'checks.began': { task: taskIfAny, lane: number.optional(), tree: string, outsideFiles: z.record(string, string) },
  'checks.left': { task: taskIfAny, paths: strings },
  'checks.seen': { task: taskIfAny, tree: string, rewritten: strings, offending: strings },
  'branch.chosen': { branch: string.nullable() },
  'baseline.taken': { baseline },
  'task.opened': { ...FORMAT_1['task.opened'], lane: number, baseline },
  'task.rebasing': { task, baseline, conflicts: strings },
  'task.rebased': { task, tree: string },
  'task.withdrawn': { task },
  'task.remeasured': { task, baseline },
  'session.started': {
    ...FORMAT_1['session.started'],
    task: taskIfAny,
    role: string,
    listing: string.nullable(),
    continues: string.optional(),
  },
  'session.ended': {
    ...FORMAT_1['session.ended'],
    task: taskIfAny,
    end: sessionEnd,
    usage: z.object({ input: number, output: number }).optional(),
    conversation: string.optional(),
  },
  'session.seen': { tree: string, offending: strings },
  'session.failed': { failure },
  'work.seen': {
    ...FORMAT_1['work.seen'],
    formerlyIgnored: z.array(z.object({ path: string, from: string, changed: boolean })),
    named: z.object({ paths: strings, savedAt: string }).optional(),
    newlyIgnored: strings.optional(),
    movedRefs: strings.optional(),
  },
  'task.asked': { task, question: string },
  'task.settingAside': { task, tree: string, patch: string },
  'task.setAside': { task, tree: string },
  'task.returning': { task, lane: number.optional(), baseline },
  'task.returned': { task, tree: string, conflicts: strings },
  'check.started': { ...FORMAT_1['check.started'], task: taskIfAny },
  'check.ended': { ...FORMAT_1['check.ended'], task: taskIfAny },
  'attempt.checked': { task, evidence, tree: string, baseline, needsReview: boolean },
  'attempt.failed': { ...FORMAT_1['attempt.failed'], failure },
  'wait.started': { ...FORMAT_1['wait.started'], task: taskIfAny },
  'wait.ended': { task: taskIfAny, early: boolean },
  'task.unverified': { task, changed: strings.optional() },
  'task.stamped': { task, paths: strings },
  'task.failed': { task, halt },
  'task.released': { task, toPerson: boolean.optional() },
  'task.undone': { task, folder: string, patch: string, commit: string.nullable() },
  'task.reopened': { ...reopened.shape, isForNextRun: boolean },
  'plan.asked': { question: string },
  'plan.advanced': { to: string },
  'plan.sentBack': { to: string, by: string, findings: string },
  'plan.audited': {
    approved: boolean,
    findings: string,
    byRequirement: z.array(z.object({ id: string, finding: string })),
    addition: string.nullable(),
    problems: strings,
  },
  'requirements.read': { requirements: z.array(z.object({ id: string, text: string, tasks: strings })) },
  'run.awaiting': {},
  'run.halting': {},
  'run.ended': { ...FORMAT_1['run.ended'], halt: halt.nullable(), task: taskIfAny },
};
