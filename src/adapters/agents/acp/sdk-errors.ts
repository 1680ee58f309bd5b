import { format } from 'node:util';
import { diagnostics } from '../../process/diagnostics.ts';

/**
 * The SDK prints a message that it cannot read with `console.error`, and has no setting for that. It would land unmasked
 * in the middle of the dashboard. The runner itself never prints through the console.
 */
export function sendSdkErrorsToLog(): void {
  console.error = (...parts: unknown[]) => diagnostics.warn({ problem: format(...parts) }, 'acp');
}
