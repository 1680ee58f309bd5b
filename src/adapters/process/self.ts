import { messageOf, UserError } from '../../engine/errors.ts';
import { type Platform, type ProcessInfo, ProcessListingError } from './systems/system.ts';

/** The first listing of a command. If it fails, nothing has begun, and the user is told what to mend. */
export async function findSelf(system: Platform, among: 'all' | 'itself'): Promise<ProcessInfo> {
  try {
    const table = await system.processes(among === 'all' ? undefined : process.pid);
    const self = table.find(({ pid }) => pid === process.pid);
    if (!self) throw new ProcessListingError('the runner itself is not among them');
    return self;
  } catch (error) {
    throw new UserError(`${messageOf(error)}. No run can start until ${system.lister} works for this user.`);
  }
}
