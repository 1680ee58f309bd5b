import { isWindows } from '../process/platform.ts';
import { runInTerminal } from '../process/spawn.ts';

const FILE_VARIABLE = 'AGY_RUNNER_EDITED_FILE';

/** Gives the terminal to the user's editor until it ends. Returns what went wrong, if anything did. */
export function editFile(path: string, cwd: string): string | null {
  const editor = process.env.VISUAL || process.env.EDITOR || (isWindows ? 'notepad' : 'vi');
  // The editor is a command line of the user's. The path reaches it through a variable, so that no shell reads it.
  const line = `${editor} "${isWindows ? `%${FILE_VARIABLE}%` : `$${FILE_VARIABLE}`}"`;
  const code = runInTerminal(line, { cwd, env: { ...process.env, [FILE_VARIABLE]: path } });
  return code === 0 ? null : `The editor "${editor}" failed. Name another in $EDITOR.`;
}
