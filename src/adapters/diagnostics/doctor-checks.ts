import { resolve } from 'node:path';
import { parse as parseShell } from 'shell-quote';
import which from 'which';
import type { Project } from '../../engine/checklist/project.ts';
import { UserError } from '../../engine/errors.ts';
import type { Check } from '../../engine/verify/checks.ts';
import { CheckDetector } from '../checks/detect.ts';
import { type Diagnosis, diagnose } from '../host/diagnosis.ts';
import { isWindows } from '../process/platform.ts';

const ASSIGNMENT = /^\w+=/;
const PLAIN_PATH = /^[\w ./\\:@+-]+$/;
const SHELL_WORDS = '. : case cd command eval exec exit export for if set source trap ulimit umask unset until while';

/** The commands are looked up, not run: a test suite can take an hour. */
export async function diagnoseChecks({ workspace, settings }: Project): Promise<Diagnosis[]> {
  const checks = new CheckDetector(workspace, settings).detect();
  if (checks.length > 0) return Promise.all(checks.map((check) => diagnoseCheck(check, workspace)));
  const detail = settings.build.enabled
    ? 'No build or test command was found. Name one in build.commands.'
    : 'build.enabled is off, so nothing is built or tested.';
  return [{ name: 'checks', status: 'warning', detail }];
}

/** A linter that cannot run blocks nothing. */
async function diagnoseCheck(check: Check, workspace: string): Promise<Diagnosis> {
  const diagnosis = await diagnose(`check ${check.name}`, () => examineCheck(check, workspace));
  return check.stage === 'lint' && diagnosis.status !== 'ok' ? { ...diagnosis, status: 'warning' } : diagnosis;
}

async function examineCheck({ command, argv, folder }: Check, workspace: string): Promise<string> {
  const program = argv?.[0] ?? programOf(command);
  if (program === null) return command;
  const isPath = /[\\/]/.test(program);
  if (await which(isPath ? resolve(workspace, folder, program) : program, { nothrow: true })) return command;
  throw new UserError(
    `"${command}" needs ${program}, which was not found. Install it, or name another command in build.commands.`,
  );
}

/** The program that a shell command starts with. Null if only the shell could tell. */
export function programOf(command: string): string | null {
  const words = shellWords(command);
  const first = words.findIndex((word) => word === null || !ASSIGNMENT.test(word));
  const program = words[first];
  if (!program || !PLAIN_PATH.test(program) || SHELL_WORDS.split(' ').includes(program)) return null;
  const setsPath = words.slice(0, first).some((word) => word?.startsWith('PATH='));
  return setsPath ? null : program;
}

/** Operators and globs come as null, and variables as they were written. */
function shellWords(command: string): (string | null)[] {
  try {
    // The parser takes a line break for a space, so only the first line is given to it.
    const [firstLine = ''] = command.trim().split('\n');
    const entries = parseShell(firstLine, (name) => `$${name}`, { escape: isWindows ? '^' : '\\' });
    return entries.map((entry) => (typeof entry === 'string' ? entry : null));
  } catch {
    return [];
  }
}
