import * as z from 'zod';
import { parseJson } from '../../process/lines.ts';
import { number, optional, text } from '../events.ts';
import type { ErrorCodes, FailurePattern } from '../profile.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

/** Over ACP, a spent quota, a network failure and a retry all come as text that starts so. */
export const AGY_NOTICE_START = /^\s*⚠\ufe0f?\s*/;

export const AGY_FAILURES: FailurePattern[] = [
  { cause: 'contextOverflow', pattern: /tokens exhausted/i },
  { cause: 'refusal', pattern: /safety filter blocked|blocked by Gemini's filters/i },
  { cause: 'barred', pattern: /not eligible|location is not supported|verification required/i },
  {
    cause: 'barred',
    pattern: /(?:violat\w+|accept\w*|disabled|blocked).{0,60}terms of service|terms of service violation/i,
  },
  {
    cause: 'barred',
    pattern: /(?:valid|missing|no|requires? an?) licen[cs]e\b|licen[cs]e (?:is )?(?:required|expired)/i,
  },
  { cause: 'perhapsSignedOut', pattern: /authentication required/i },
  { cause: 'unknownModel', pattern: /invalid model selection|requested model was not found/i },
  { cause: 'badArguments', pattern: /flags provided but not defined|^(?:error: )?--settings: /i },
  { cause: 'throttled', pattern: /exhausted your capacity on this model\. resets in 0s/i },
  { cause: 'quota', pattern: /exhausted your (?:capacity|(?:daily )?quota)|hit your .{0,30}limit/i },
  { cause: 'outage', pattern: /no capacity available/i },
  // A slip of the model's, which agy marks as not worth retrying. The next turn usually has none.
  { cause: 'outage', pattern: /improperly formatted function call/i },
  { cause: 'network', pattern: /network issue|\bEOF\W*$/ },
  ...SERVICE_FAILURES,
];

/** Its `error_code` is of HTTP or of gRPC, and its `status` is the same for both. */
const HTTP_STATUS: Record<string, number> = {
  UNAUTHENTICATED: 401,
  RESOURCE_EXHAUSTED: 429,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};

/** From the line `AGY_ERROR: {…}`. */
export function readErrorCodes(stderr: string): ErrorCodes {
  const json = [...stderr.matchAll(/^AGY_ERROR: (.*)/gm)].at(-1)?.[1];
  if (json === undefined) return {};
  const schema = z.object({ status: text, error_code: number, retryable: optional(z.boolean()) });
  const { status = '', error_code: code, retryable } = schema.safeParse(parseJson(json)).data ?? {};
  return { status: HTTP_STATUS[status] ?? code, retryable };
}
