import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = packageRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that the build put in `dist/`: a helper program, a hook for a test runner, a grammar. */
export const asset = (...parts: string[]): string => join(ROOT, 'dist', ...parts);

/** This code runs from `dist/`, from `dist/chunks/` and, in tests, from `src/`, so the depth is not fixed. */
function packageRoot(folder: string): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (dirname(folder) === folder) throw new Error('agy-runner cannot find its own files. Reinstall it.');
  return packageRoot(dirname(folder));
}
