import { setFlagsFromString } from 'node:v8';

let isSet = false;

/**
 * A flood of output is all garbage, and V8 answers a high rate of garbage by letting its heap grow to several times what
 * is in use. From this call on it collects more often instead.
 */
export function keepHeapSmall(): void {
  if (isSet) return;
  isSet = true;
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
}
