import { UserError } from '../errors.ts';

const MAX_TASKS = 100_000;
export const MAX_DEPTH = 40;

export function assertTaskCount(count: number, path: string): void {
  if (count > MAX_TASKS)
    throw new UserError(`${path} has more than ${MAX_TASKS.toLocaleString('en')} tasks. Split it up.`);
}
