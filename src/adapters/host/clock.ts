import type { Clock } from '../../engine/log/ports.ts';

const CHECK_EVERY_MS = 1000;

interface Timer {
  handle?: NodeJS.Timeout;
}

/** The time of day. Its timers read the clock each second, so a deadline holds although the machine slept. */
export const systemClock: Clock = {
  now: () => Date.now(),
  random: () => Math.random(),
  setTimeout(callback, milliseconds) {
    const deadline = Date.now() + milliseconds;
    const timer: Timer = {};
    const sleep = (): void => {
      timer.handle = setTimeout(wake, Math.min(CHECK_EVERY_MS, deadline - Date.now()));
    };
    const wake = (): void => (Date.now() >= deadline ? callback() : sleep());
    sleep();
    return timer;
  },
  clearTimeout: (timer) => clearTimeout((timer as Timer).handle),
};
