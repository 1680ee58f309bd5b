import * as z from 'zod';

export const SWITCHABLE_GATES = [
  'forbiddenPath',
  'newDependency',
  'lockfile',
  'migration',
  'largeDiff',
  'auth',
  'payment',
] as const;

export const PERMISSIONS = [
  'docs',
  'no-change',
  'failing-tests',
  'test-changes',
  'broken-start',
  'git',
  ...SWITCHABLE_GATES,
] as const;
export type Permission = (typeof PERMISSIONS)[number];

/** What a classifying session may say that a task is. */
export const TASK_KINDS = [
  'code',
  'docs',
  'check',
  'tests-first',
  'plan-edit',
  'removal',
  'person',
  'sign-off',
] as const;
export type TaskKind = (typeof TASK_KINDS)[number];

/** A longer time would not fit in a timer. */
export const MAX_TIMEOUT_MINUTES = 20_000;

export const text = z.string().regex(/\S/, 'must not be blank');
const permission = z.enum(PERMISSIONS);
/** As a number, 1.10 would be 1.1. */
const taskId = z.union([text, z.int()], 'must be the id of a task, in quotes');

/** What a `<!-- runner … -->` comment or a checklist rule may say about a task. */
export const taskOptionsSchema = z.strictObject({
  allow: z.union([permission, z.array(permission)]).optional(),
  verify: text.optional(),
  model: text.optional(),
  timeoutMinutes: z.number().positive().max(MAX_TIMEOUT_MINUTES).optional(),
  manual: z.literal([true, false, 'later']).optional(),
  skip: z.boolean().optional(),
  after: z.union([taskId, z.array(taskId)], 'must be a list of task ids, each in quotes').optional(),
  paths: z.union([text, z.array(text).min(1)], 'must be a list of globs, such as ["src/**"]').optional(),
});
export type WrittenOptions = z.infer<typeof taskOptionsSchema>;

export type TaskOptions = Omit<WrittenOptions, 'allow' | 'after' | 'paths'> & {
  allow: Permission[];
  /** The ids of the tasks that it needs. */
  after?: string[];
  /** Globs for the only files that it may change. */
  paths?: string[];
  /** The `verify` commands of its steps. */
  ofSteps?: string[];
};

/** Later options win; permissions add up. */
export const mergeOptions = (base: TaskOptions, { after, paths, ...more }: WrittenOptions): TaskOptions => ({
  ...base,
  ...more,
  ...(after === undefined ? {} : { after: [after].flat().map(String) }),
  ...(paths === undefined ? {} : { paths: [paths].flat() }),
  allow: [...new Set([...base.allow, ...[more.allow ?? []].flat()])].sort(),
});
