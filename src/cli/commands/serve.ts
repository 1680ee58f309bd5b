import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { UserError } from '../../engine/errors.ts';
import { Runner } from '../runner.ts';

/** The hidden command that a runner in the background is started with. */
export async function serve(_: unknown, address = ''): Promise<number> {
  const input = createInterface({ input: process.stdin });
  const closed = once(input, 'close');
  const [line] = await Promise.race([once(input, 'line'), closed]);
  if (typeof line !== 'string') throw new UserError('"serve" is for the runner itself. Use "agy-runner --detach".');
  return Runner.inBackground(address, JSON.parse(line), closed);
}
