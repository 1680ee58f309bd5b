import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const packageRoot = (folder: string): string =>
  existsSync(join(folder, 'package.json')) || dirname(folder) === folder ? folder : packageRoot(dirname(folder));

const ROOT = packageRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that the build put in `dist/`: a helper program, a hook for a test runner, a grammar. */
export const asset = (...parts: string[]): string => join(ROOT, 'dist', ...parts);
