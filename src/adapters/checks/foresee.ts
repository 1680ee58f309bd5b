import { dirname, join, resolve } from 'node:path';
import which from 'which';
import type { Settings } from '../../engine/config/schema.ts';
import { type Check, isDue, isLint } from '../../engine/verify/checks.ts';
import { describeMissingProgram } from '../../engine/verify/not-checked.ts';
import { CheckDetector } from './detect.ts';

/** The checks that a run would have, and what they would leave unchecked, as far as that shows without running them. */
export function foreseeChecks(workspace: string, settings: Settings): { checks: Check[]; notChecked: string[] } {
  const detector = new CheckDetector(workspace, settings);
  const checks = detector.detect().filter((check) => isDue(check, null));
  const missing = checks.filter((check) => isLint(check) && lacksProgram(check, join(workspace, check.folder)));
  const { unreadable, notRun } = detector.gaps();
  return {
    checks: checks.filter((check) => !missing.includes(check)),
    notChecked: [...missing.map(describeMissingProgram), ...unreadable, ...notRun],
  };
}

export function lacksProgram({ argv = [] }: Check, folder: string): boolean {
  const [program = '', flag, module = ''] = argv;
  const isPath = /[\\/]/.test(program);
  const isFound = (name: string): boolean => which.sync(name, { nothrow: true }) !== null;
  if (!isFound(isPath ? resolve(folder, program) : program)) return true;
  // Python's checkers come with a program of their own name, beside the interpreter.
  return flag === '-m' && !isFound(isPath ? resolve(folder, dirname(program), module) : module);
}
