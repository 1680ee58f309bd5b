import { buildAndTests } from './build-and-tests.ts';
import { lint } from './lint.ts';
import { mergedTests } from './merged-tests.ts';
import { oldTests } from './old-tests.ts';
import { ownCode } from './own-code.ts';
import type { Stage } from './stage.ts';
import { stubs } from './stubs.ts';
import { unchecked } from './unchecked.ts';
import { verifyCommand } from './verify-command.ts';
import { weakenedChecks } from './weakened-checks.ts';

/** In the order in which they run. The first that fails ends the verdict. */
export const STAGES: Stage[] = [
  buildAndTests,
  ownCode,
  mergedTests,
  oldTests,
  lint,
  weakenedChecks,
  verifyCommand,
  unchecked,
  stubs,
];
