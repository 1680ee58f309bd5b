import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { systemClock } from '../../../src/adapters/host/clock.ts';
import { afterRunning } from '../../../src/adapters/process/deadline.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

let asleepMs: number;

/** Both clocks move on and no timer fires, as in a laptop that is closed or a process that is suspended. */
function fallAsleep(milliseconds) {
  asleepMs += milliseconds;
  vi.setSystemTime(Date.now() + milliseconds);
}

beforeEach(() => {
  vi.useFakeTimers();
  asleepMs = 0;
  const awakeMs = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => awakeMs() + asleepMs);
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test('a timeout expires once, after its running time', () => {
  const expire = vi.fn();
  afterRunning(2500, expire);
  vi.advanceTimersByTime(2499);
  expect(expire).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(expire).toHaveBeenCalledOnce();
  expect(vi.getTimerCount()).toBe(0);
});

test('a night asleep does not use up a timeout', () => {
  const expire = vi.fn();
  afterRunning(10 * MINUTE_MS, expire);
  vi.advanceTimersByTime(MINUTE_MS);
  fallAsleep(8 * HOUR_MS);
  vi.advanceTimersByTime(8 * MINUTE_MS);
  expect(expire).not.toHaveBeenCalled();
  vi.advanceTimersByTime(MINUTE_MS);
  expect(expire).toHaveBeenCalledOnce();
});

test('a timeout that is cancelled never expires', () => {
  const expire = vi.fn();
  const cancel = afterRunning(MINUTE_MS, expire);
  vi.advanceTimersByTime(MINUTE_MS / 2);
  cancel();
  vi.advanceTimersByTime(MINUTE_MS);
  expect(expire).not.toHaveBeenCalled();
});

test('a wait for a time of day does count the time asleep, and ends on waking', () => {
  const wake = vi.fn();
  systemClock.setTimeout(wake, 2 * HOUR_MS);
  vi.advanceTimersByTime(MINUTE_MS);
  expect(wake).not.toHaveBeenCalled();
  fallAsleep(8 * HOUR_MS);
  vi.advanceTimersByTime(1000);
  expect(wake).toHaveBeenCalledOnce();
});
