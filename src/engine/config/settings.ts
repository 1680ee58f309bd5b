import { UserError } from '../errors.ts';
import { describeProblems } from './problems.ts';
import { type Settings, settingsSchema } from './schema.ts';

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Checks the content of a settings file and fills in the defaults. All problems are reported together. */
export function parseSettings(content: unknown, fileName: string): Settings {
  const input = withoutNulls(content ?? {});
  const result = settingsSchema.safeParse(input);
  const problems = [
    ...(result.error ? describeProblems(result.error, settingsSchema, input) : []),
    ...conflicts(input),
  ];
  if (!result.success || problems.length > 0) {
    throw new UserError(`${fileName} needs correcting:\n${problems.map((problem) => `  - ${problem}`).join('\n')}`);
  }
  const { retry, timeout } = result.data;
  // An upper bound that was left at its default follows the value that it bounds.
  timeout.sessionTimeoutMinutes = Math.max(timeout.sessionTimeoutMinutes, written(input, TASK_TIMEOUT) ?? 0);
  retry.backoffMaxSeconds = written(input, BACKOFF_MAX) ?? Math.max(retry.backoffMaxSeconds, retry.backoffBaseSeconds);
  return result.data;
}

const TASK_TIMEOUT = 'timeout.taskTimeoutMinutes';
const BACKOFF_MAX = 'retry.backoffMaxSeconds';
const BOUNDS = [
  ['retry.backoffBaseSeconds', BACKOFF_MAX],
  [TASK_TIMEOUT, 'timeout.sessionTimeoutMinutes'],
] as const;

function conflicts(input: unknown): string[] {
  return BOUNDS.flatMap(([lower, upper]) => {
    const [low, high] = [written(input, lower), written(input, upper)];
    const crossed = low !== undefined && high !== undefined && high < low;
    return crossed ? [`${upper} is ${high}: it must be at least ${lower} (${low})`] : [];
  });
}

function written(input: unknown, path: string): number | undefined {
  const value = path.split('.').reduce((at, key) => (isMapping(at) ? at[key] : undefined), input);
  return typeof value === 'number' ? value : undefined;
}

/** In YAML, a section whose lines are all commented out is null, which means "unset". */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (!isMapping(value) || depth > 1) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child, depth + 1)]));
}
