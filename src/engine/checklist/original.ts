// The checklist as it stood before the run's first session. Nothing that an agent wrote is in it.

import { hash } from 'node:crypto';
import type { RunFiles } from '../log/ports.ts';
import type { ChecklistAccess } from './edit-review.ts';
import type { Checklist } from './model.ts';

const ORIGINAL_COPY = 'checklist.original.md';

type OriginalAccess = ChecklistAccess & { files: RunFiles };

/** Call it before every session. Only the first call of a run does anything. */
export function keepOriginal({ log, checklist, files }: OriginalAccess): void {
  if (log.state.originalDigest !== null) return;
  const { source } = checklist.read();
  files.writeDurable(ORIGINAL_COPY, source);
  log.record({ type: 'checklist.kept', digest: hash('sha256', source) });
}

/** Null if the copy is gone or was edited. */
export function readOriginal({ log, checklist, files }: OriginalAccess): Checklist | null {
  const source = files.read(ORIGINAL_COPY);
  const isIntact = source !== null && hash('sha256', source) === log.state.originalDigest;
  return isIntact ? checklist.parse(source) : null;
}
