import { UserError } from '../errors.ts';
import { isMapping, valueAt } from '../text/data.ts';
import { describeProblems } from './problems.ts';
import { withQuotedNumbersRead } from './quoted-numbers.ts';
import { type Settings, settingsSchema } from './schema.ts';

/** Checks the content of a settings file and fills in the defaults. All problems are reported together. */
export function parseSettings(content: unknown, fileName: string): Settings {
  const input = withQuotedNumbersRead(settingsSchema, withoutNulls(content ?? {}));
  const result = settingsSchema.safeParse(input);
  const problems = [
    ...(result.error ? describeProblems(result.error, settingsSchema, input) : []),
    ...crossedBounds(input),
  ];
  if (!result.success || problems.length > 0) {
    throw new UserError(`${fileName} needs correcting:\n${problems.map((problem) => `  - ${problem}`).join('\n')}`);
  }
  const { retry, timeout } = result.data;
  // An upper bound that was left at its default follows the value that it bounds.
  timeout.sessionTimeoutMinutes = Math.max(timeout.sessionTimeoutMinutes, writtenNumber(input, TASK_TIMEOUT) ?? 0);
  retry.backoffMaxSeconds =
    writtenNumber(input, BACKOFF_MAX) ?? Math.max(retry.backoffMaxSeconds, retry.backoffBaseSeconds);
  return result.data;
}

const TASK_TIMEOUT = 'timeout.taskTimeoutMinutes';
const BACKOFF_MAX = 'retry.backoffMaxSeconds';
const BOUNDS = [
  { lowerKey: 'retry.backoffBaseSeconds', upperKey: BACKOFF_MAX },
  { lowerKey: TASK_TIMEOUT, upperKey: 'timeout.sessionTimeoutMinutes' },
];

function crossedBounds(input: unknown): string[] {
  return BOUNDS.flatMap(({ lowerKey, upperKey }) => {
    const lower = writtenNumber(input, lowerKey);
    const upper = writtenNumber(input, upperKey);
    const areCrossed = lower !== undefined && upper !== undefined && upper < lower;
    return areCrossed ? [`${upperKey} is ${upper}: it must be at least ${lowerKey} (${lower})`] : [];
  });
}

/** Undefined if the file leaves that setting at its default. */
function writtenNumber(input: unknown, key: string): number | undefined {
  const value = valueAt(input, ...key.split('.'));
  return typeof value === 'number' ? value : undefined;
}

/** In YAML, a section whose lines are all commented out is null, which means "unset". */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (!isMapping(value) || depth > 1) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child, depth + 1)]));
}
