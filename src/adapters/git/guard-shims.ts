import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { asset } from '../process/assets.ts';
import { installLauncher } from '../process/launcher/install.ts';
import { isWindows, platform } from '../process/platform.ts';
import type { NodeCommand } from '../process/systems/system.ts';
import { ensureParentDir } from '../store/folders.ts';

/** Writes stand-ins for git, gh and glab that refuse to change anything. Returns the folder to put first on the PATH. */
export function writeGuardShims(runFolder: string, workspace: string): string {
  for (const name of ['git', 'gh', 'glab']) {
    const program = which.sync(name, { nothrow: true });
    if (program === null) continue;
    const argv: NodeCommand = [process.execPath, asset('git-guard.js'), name, program, workspace];
    for (const [file, script] of Object.entries(platform.shims(name, argv)))
      writeFileSync(ensureParentDir(runFolder, `guard/${file}`), script, { mode: 0o700 });
    if (isWindows) installLauncher(join(runFolder, 'guard', `${name}.exe`), argv);
  }
  return join(runFolder, 'guard');
}
