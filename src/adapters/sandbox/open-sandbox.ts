import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { locateRepository } from '../git/locate.ts';
import { runInForeground } from '../process/spawn.ts';
import { confinedTo } from './confine.ts';
import { Sandbox } from './sandbox.ts';

const WHY_IT_FAILS =
  'It needs user namespaces, which a container may lack and which Ubuntu 24.04 allows only to programs with an AppArmor profile.';

/** The project's sandbox. Null if it is off. Throws if it is on and does not work, so that nothing runs unconfined. */
export async function openSandbox({ settings, workspace, stateFolder }: Project): Promise<Sandbox | null> {
  if (!settings.sandbox.enabled) return null;
  const location = await locateRepository(workspace);
  const sandbox = new Sandbox({
    settings: settings.sandbox,
    workspace,
    stateFolder,
    location,
    environment: process.env,
  });
  trySandbox(workspace);
  return sandbox;
}

/** Starts an empty command in a sandbox. Throws a `UserError` that says how to get one. */
export function trySandbox(workspace: string): void {
  const confinement = confinedTo({ writable: [], readOnly: [workspace], hidden: [] });
  const empty = confinement({ argv: ['/bin/sh', '-c', ':'], cwd: workspace, env: process.env });
  const { code, printed } = runInForeground(empty);
  if (code === 0) return;
  const why = process.platform === 'linux' ? ` ${WHY_IT_FAILS}` : '';
  throw new UserError(`The sandbox does not start here: ${oneLine(printed)}.${why}`);
}
