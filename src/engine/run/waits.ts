import type { Settings } from '../config/schema.ts';

const HOUR = 3_600_000;

/** How long to wait after attempt number `failed`. `random` is in [0, 1). */
export function backoffMs(failed: number, retry: Settings['retry'], random: number): number {
  const seconds = Math.min(retry.backoffBaseSeconds * 2 ** (failed - 1), retry.backoffMaxSeconds);
  return seconds * 1000 * (retry.useJitter ? 0.8 + 0.4 * random : 1);
}

/** When to try again after a limit, given how many pauses in a row have gone before. */
export function limitEnd(resetAt: number | null, pauses: number, limits: Settings['limits'], now: number): number {
  const pause = limits.pauseSeconds * 1000;
  if (resetAt === null) return now + Math.min(pause * 2 ** pauses, Math.max(pause, HOUR));
  const stated = Math.max(0, resetAt - now);
  // A server that keeps saying "resets in 0s" would otherwise use up every pause in half a minute.
  return now + Math.max(stated * 1.01 + 2000, Math.min(pause, 1000 * 2 ** pauses));
}
