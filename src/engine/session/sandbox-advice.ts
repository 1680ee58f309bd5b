import type { Settings } from '../config/schema.ts';

export const REFUSED_WRITE = /read-only file system|\bEROFS\b|operation not permitted/i;
const ADVICE = 'The sandbox seems to have refused a write. If that place is needed, add it to sandbox.allowWrite. ';

/** Sentences to go before the usual remedy, if `printed` points to the sandbox. Otherwise empty. */
export const sandboxAdvice = ({ sandbox }: Settings, printed: string): string =>
  sandbox.enabled && REFUSED_WRITE.test(printed) ? ADVICE : '';
