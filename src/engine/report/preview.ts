import type { Box, Checklist, TaskStatus } from '../checklist/model.ts';
import { allows, likelyNeeds, permissionsFor } from '../checklist/permissions.ts';
import type { Permission } from '../config/task-options.ts';
import { type Briefing, taskPrompt } from '../prompt/task-prompt.ts';
import { listed } from '../run/listing.ts';
import { emptyState, type RunState } from '../run/state.ts';

/** `run --dry-run --json`. */
export interface PreviewData {
  version: 1;
  tasksFile: string;
  next: { id: string; line: number } | null;
  tasks: {
    id: string;
    line: number;
    text: string;
    status: TaskStatus;
    optional: boolean;
    inferred: Permission[];
    mayNeed: Permission | null;
  }[];
  warnings: string[];
  checks: { name: string; command: string; folder: string }[];
  agentCommand: string[];
  prompt: string | null;
}

export interface Preview {
  data: PreviewData;
  /** The task list in the form that the dashboard draws. */
  state(): RunState;
  promptOf(index: number): string;
}

export interface PreviewInput extends Omit<Briefing, 'task' | 'permissions' | 'owed'> {
  checklist: Checklist;
  next: Box | undefined;
  allow: Permission[];
  agentCommand: string[];
  warnings: string[];
  mask(text: string): string;
}

export function previewOf(input: PreviewInput): Preview {
  const { checklist, next, settings } = input;
  const permissionsOf = (task: Box): Briefing['permissions'] =>
    permissionsFor(task, input.allow, settings.checklist.inferPermissions);
  const promptFor = (task: Box): string =>
    input.mask(taskPrompt({ ...input, task, permissions: permissionsOf(task), owed: [] }));
  const tasks = checklist.tasks.map((task) => {
    const { id, line, text, status, optional } = task;
    const willRun = status !== 'done' && status !== 'skipped' && !task.options.manual;
    const permissions = willRun ? permissionsOf(task) : null;
    const need = permissions && likelyNeeds(task);
    return {
      id,
      line,
      text,
      status,
      optional,
      inferred: permissions?.inferred ?? [],
      mayNeed: permissions && need && !allows(permissions, need) ? need : null,
    };
  });
  const stops = next?.options.manual
    ? 'is a task for a person'
    : next?.status === 'failed' && !settings.retryFailedTasks
      ? 'is marked [!], and there is no --retry-failed'
      : null;
  return {
    data: {
      version: 1,
      tasksFile: input.tasksFile,
      next: next ? { id: next.id, line: next.line } : null,
      tasks,
      warnings: [
        ...checklist.warnings,
        ...input.warnings,
        ...(stops ? [`The run would halt at once: line ${next?.line} ${stops}.`] : []),
      ],
      checks: input.checks.map(({ name, command, folder }) => ({ name, command, folder })),
      agentCommand: input.agentCommand,
      prompt: next ? promptFor(next) : null,
    },
    state: () => ({ ...emptyState(), listing: checklist.tasks.map(listed) }),
    promptOf: (index) => (checklist.tasks[index] ? promptFor(checklist.tasks[index]) : ''),
  };
}
