import { quote } from '../checklist/edits.ts';
import { toListedTask } from '../checklist/listing.ts';
import { type Checklist, type ChecklistItem, wordingOf } from '../checklist/model.ts';
import { needsOf } from '../checklist/needs.ts';
import { allows, likelyNeeds, type Permissions, permissionsFor, whenManual } from '../checklist/permissions.ts';
import type { ChecklistFile } from '../checklist/ports.ts';
import { findItem } from '../checklist/select.ts';
import type { Permission, TaskKind } from '../config/task-options.ts';
import type { TaskStatus } from '../log/events.ts';
import { activeTasks, isFinished, kindsOf, notCheckedOf, openQuestions, redFromBefore } from '../log/queries.ts';
import { emptyState, type RunState } from '../log/state.ts';
import type { Target } from '../session/ports.ts';
import { withRuleOnSubagents } from '../session/run-agent.ts';
import { targetsFor } from '../session/targets.ts';
import { personSection } from '../task/prompts/from-person.ts';
import { notesSection } from '../task/prompts/notes.ts';
import { planContext } from '../task/prompts/plan-context.ts';
import { type Briefing, taskPrompt } from '../task/prompts/task-prompt.ts';
import type { Secrets } from '../verify/ports.ts';
import { type Parallelism, parallelismOf, warningsOnJobs } from './parallelism.ts';
import { readyTasks, tasksLeft } from './task-order.ts';

/** `run --dry-run --json`. */
export interface PreviewData {
  version: 1;
  tasksFile: string;
  format: string;
  /** What gets one session. */
  unit: string;
  next: { id: string; line: number } | null;
  tasks: {
    id: string;
    line: number;
    text: string;
    status: TaskStatus;
    optional: boolean;
    /** How many boxes are ticked with it. */
    steps: number;
    kinds: TaskKind[];
    /** When a person has to do it. Null if an agent does. */
    manual: 'now' | 'later' | null;
    inferred: Permission[];
    mayNeed: Permission | null;
  }[];
  /** How many tasks may run at once, and how many could. */
  lanes: Parallelism & { jobs: number };
  warnings: string[];
  checks: { name: string; command: string; folder: string }[];
  notChecked: string[];
  agentCommand: string[];
  prompt: string | null;
}

export interface Preview {
  data: PreviewData;
  /** The task list in the form that the dashboard draws. */
  state(): RunState;
  promptOf(index: number): string;
}

export interface PreviewInput
  extends Omit<
    Briefing,
    | 'task'
    | 'permissions'
    | 'redTests'
    | 'hasTestNames'
    | 'expectedFailures'
    | 'areExpectedFailuresDue'
    | 'context'
    | 'notes'
    | 'fromPerson'
  > {
  checklist: Checklist;
  file: ChecklistFile;
  /** The run that would be resumed, or an empty state. */
  resumed: RunState;
  /** The id that `--task` gave. */
  taskId: string | null;
  allow: Permission[];
  notices: string[];
  /** What is known without running anything. */
  notChecked: string[];
  agentCommand(target: Target, timeoutMs: number): string[];
  secrets: Pick<Secrets, 'mask' | 'spare'>;
}

/** What a run would do, from the same selection and the same prompts as the run itself. */
export function previewOf(input: PreviewInput): Preview {
  const { checklist, settings, secrets } = input;
  secrets.spare(`${input.tasksFile}\n${wordingOf(checklist)}`);
  const scope = input.taskId === null ? null : findItem(checklist, input.taskId).key;
  const [next] = readyTasks(input.resumed, checklist, scope);
  const [target = { agent: settings.terminal.agent, model: null }] = targetsFor('implement', next ?? null, settings);
  const timeoutMinutes = next?.options.timeoutMinutes ?? settings.timeout.taskTimeoutMinutes;
  const parallelism = parallelismOf(checklist, tasksLeft(input.resumed, checklist, scope));
  const promptOfTask = (task: ChecklistItem): string =>
    withRuleOnSubagents(ownPromptOf(task), settings.terminal.subagents);
  const ownPromptOf = (task: ChecklistItem): string =>
    secrets.mask(
      taskPrompt({
        ...input,
        task,
        context: planContext(task, checklist, input.file, {
          workspace: input.workspace,
          hasLanes: input.settings.jobs > 1,
        }),
        hasTestNames: input.checks.some(({ stage }) => stage === 'test'),
        permissions: permissionsOf(task, input),
        redTests: input.resumed.baseline ? redFromBefore(input.resumed.baseline) : [],
        expectedFailures: [],
        areExpectedFailuresDue: false,
        notes: notesSection(input.resumed, checklist, task),
        fromPerson: personSection(input.resumed, task),
      }),
    );
  return {
    data: {
      version: 1,
      tasksFile: input.tasksFile,
      format: checklist.format.name,
      unit: checklist.unit,
      next: next ? { id: next.id, line: next.line } : null,
      tasks: checklist.tasks.map((task) => previewOfTask(task, input)),
      lanes: { jobs: settings.jobs, ...parallelism },
      warnings: [...warningsOf(input, next), ...warningsOnJobs(settings.jobs, checklist)].map(secrets.mask),
      checks: input.checks.map(({ name, command, folder }) => ({ name, command: secrets.mask(command), folder })),
      notChecked: [...new Set([...notCheckedOf(input.resumed), ...input.notChecked])].map(secrets.mask),
      agentCommand: input.agentCommand(target, timeoutMinutes * 60_000).map(secrets.mask),
      prompt: next ? promptOfTask(next) : null,
    },
    state: () => ({ ...emptyState(), listing: checklist.tasks.map(toListedTask) }),
    promptOf: (index) => (checklist.tasks[index] ? promptOfTask(checklist.tasks[index]) : ''),
  };
}

const permissionsOf = (task: ChecklistItem, { allow, settings, resumed }: PreviewInput): Permissions =>
  permissionsFor(task, allow, settings.checklist.inferPermissions ? kindsOf(resumed, task.key) : null);

function previewOfTask(task: ChecklistItem, input: PreviewInput): PreviewData['tasks'][number] {
  const { id, line, text, status, optional } = task;
  const permissions = permissionsOf(task, input);
  const manual = whenManual(task, permissions.kinds);
  const listed = { id, line, text, status, optional, steps: task.steps.length, kinds: permissions.kinds, manual };
  if (isFinished(task) || manual) return { ...listed, inferred: [], mayNeed: null };
  const need = likelyNeeds(task);
  return { ...listed, inferred: permissions.inferred, mayNeed: need && !allows(permissions, need) ? need : null };
}

function warningsOf({ checklist, resumed, notices, checks, settings }: PreviewInput, next?: ChecklistItem): string[] {
  const warnings = [...checklist.warnings, ...needsOf(checklist).warnings, ...notices];
  if (activeTasks(resumed).some(({ attempts }) => attempts.length > 0)) {
    warnings.push(
      `Run ${resumed.started?.runId} would be resumed, and its prompt would also tell of the earlier attempts.`,
    );
  }
  if (!settings.build.enabled) warnings.push('Build validation is off: no build or tests will run.');
  else if (checks.length === 0) warnings.push('No build or test command was found. Name one with --test.');
  for (const { task } of openQuestions(resumed))
    if (task) warnings.push(`${quote(task)} waits for "agy-runner answer".`);
  if (settings.keepGoing) return warnings;
  if (next && whenManual(next, kindsOf(resumed, next.key)))
    warnings.push(`The run would halt at once: line ${next.line} is a task for a person.`);
  else if (next?.status === 'failed' && !settings.retryFailedTasks) {
    warnings.push(`The run would halt at once: line ${next.line} is marked [!], and there is no --retry-failed.`);
  }
  return warnings;
}
