import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { asset } from '../assets.ts';
import { platform } from '../process/platform.ts';
import { ensureParentDir } from '../store/folders.ts';

/** Writes stand-ins for git, gh and glab that refuse to change anything. Returns the folder to put first on the PATH. */
export function writeGuardShims(runFolder: string, workspace: string): string {
  for (const name of ['git', 'gh', 'glab']) {
    const program = which.sync(name, { nothrow: true });
    if (program === null) continue;
    const shims = platform.shims(name, [process.execPath, asset('git-guard.js'), name, program, workspace]);
    for (const [file, script] of Object.entries(shims))
      writeFileSync(ensureParentDir(runFolder, `guard/${file}`), script, { mode: 0o700 });
  }
  return join(runFolder, 'guard');
}
