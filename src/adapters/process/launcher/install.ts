import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { asset } from '../assets.ts';
import { diagnostics } from '../diagnostics.ts';
import { retryWhileBusy } from '../platform.ts';
import { runInForeground } from '../spawn.ts';
import type { NodeCommand } from '../systems/system.ts';
import { programArgument } from '../systems/windows.ts';

/**
 * For Windows: makes `file` an .exe that runs `argv`. A batch shim is not enough, since only a shell finds it, and a
 * batch file that runs it without `call` never goes on. If Windows will not run the .exe, as under a policy against
 * unsigned programs, it is taken away again, so that it does not hide the batch shim.
 */
export function installLauncher(file: string, argv: NodeCommand): void {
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
