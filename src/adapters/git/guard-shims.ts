import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { asset } from '../process/assets.ts';
import { diagnostics } from '../process/diagnostics.ts';
import { isWindows, platform, retryWhileBusy } from '../process/platform.ts';
import { runInForeground } from '../process/spawn.ts';
import type { NodeCommand } from '../process/systems/system.ts';
import { programArgument } from '../process/systems/windows.ts';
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

/**
 * For Windows: makes `file` an .exe that runs `argv`. A batch shim is not enough, since only a shell finds it, and a
 * batch file that runs it without `call` never goes on. If Windows will not run the .exe, as under a policy against
 * unsigned programs, it is taken away again, so that it does not hide the batch shim.
 */
function installLauncher(file: string, argv: NodeCommand): void {
  try {
    retryWhileBusy(() => copyFileSync(asset('launcher.exe'), file));
    assertItRuns(file, argv[0]);
    writeLine(file, argv);
  } catch (error) {
    diagnostics.warn({ err: error, file }, 'launcher not installed');
    retryWhileBusy(() => rmSync(file, { force: true }));
  }
}

function assertItRuns(file: string, node: string): void {
  writeLine(file, [node]);
  const { code, printed } = runInForeground({ argv: [file, '--version'], cwd: process.cwd(), env: process.env });
  if (code !== 0) throw new Error(printed);
}

function writeLine(file: string, argv: string[]): void {
  retryWhileBusy(() => writeFileSync(`${file}.line`, argv.map(programArgument).join(' '), 'utf16le'));
}
