import { type Diagnosis, diagnose } from '../host/diagnosis.ts';
import { platform } from '../process/platform.ts';
import { findSelf } from '../process/self.ts';
import type { Platform } from '../process/systems/system.ts';

/** The lock and the end of each session both rest on a listing of the processes. */
export function diagnoseProcesses(system: Platform = platform): Promise<Diagnosis> {
  return diagnose('processes', async () => {
    await findSelf(system, 'all');
    return `${system.lister} lists the running processes`;
  });
}
