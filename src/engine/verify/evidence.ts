import * as z from 'zod';
import { haltKind } from '../run/kinds.ts';

export const flag = z.object({ kind: z.string(), message: z.string() });
export type Flag = z.infer<typeof flag>;

export const failure = z.object({
  kind: haltKind,
  message: z.string(),
  /** The end of the failing command's output, or of the agent's reply. */
  output: z.string().optional(),
  /** The permission that would have let the attempt pass. */
  needs: z.string().optional(),
  /** Another attempt could not help. */
  final: z.boolean().optional(),
});
export type Failure = z.infer<typeof failure>;

const finding = z.object({ name: z.string(), result: z.enum(['passed', 'failed', 'skipped']), detail: z.string() });

export const testCounts = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof testCounts>;

export const describeCounts = ({ passed, failed, skipped }: TestCounts): string =>
  [`${passed} passed`, failed > 0 && `${failed} red`, skipped > 0 && `${skipped} skipped`].filter(Boolean).join(', ');

export const describeBeforeAndAfter = ({ before, after }: { before: TestCounts; after: TestCounts }): string =>
  `${describeCounts(before)} before; ${describeCounts(after)} after`;

const changeKind = z.enum(['added', 'modified', 'deleted', 'renamed']);

/** All that the runner saw of one attempt. Retry prompts, reports and the dashboard are made from it. */
export const evidence = z.object({
  findings: z.array(finding),
  /** The first `MOST_LISTED_FILES` of `fileCount`. */
  files: z.array(z.object({ path: z.string(), kind: changeKind, from: z.string().optional() })),
  fileCount: z.number(),
  added: z.number(),
  removed: z.number(),
  tests: z.object({ before: testCounts, after: testCounts }).nullable(),
  flags: z.array(flag),
});
export type Evidence = z.infer<typeof evidence>;

export const MOST_LISTED_FILES = 200;

export const noEvidence = (): Evidence => ({
  findings: [],
  files: [],
  fileCount: 0,
  added: 0,
  removed: 0,
  tests: null,
  flags: [],
});

export function notePassed({ findings }: Evidence, name: string, detail: string): void {
  findings.push({ name, result: 'passed', detail });
}

export function noteFailed({ findings }: Evidence, name: string, failed: Failure): Failure {
  findings.push({ name, result: 'failed', detail: failed.message });
  return failed;
}
