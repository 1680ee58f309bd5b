import * as z from 'zod';
import { listSome } from '../text/format.ts';
import { haltKindSchema } from './halt.ts';
import { exact } from './masking.ts';

/** Something about a ticked task that is worth a look. Whatever raises one names its kind. */
export const flagSchema = z.object({ kind: exact, message: z.string() });
export type Flag = z.infer<typeof flagSchema>;

export const stampFlag = (paths: string[]): Flag => ({
  kind: 'stampedFiles',
  message: `${listSome(paths)} changed each time that the work was judged, and was taken as the checks were given it. If it is only output, ignore it in git`,
});

export const userFilesFlag = ({ message }: { message: string }): Flag => ({ kind: 'userFiles', message });

/** Why an attempt failed. */
export const failureSchema = z.object({
  kind: haltKindSchema,
  message: z.string(),
  /** The end of the failing command's output, or of the agent's reply. */
  output: z.string().optional(),
  /** The permission that would have let the attempt pass. */
  needs: exact.optional(),
  /** Another attempt could not help. */
  final: z.boolean().optional(),
  /** The attempt does not count, as when another lane's work or a full disk may be the cause. */
  isFree: z.boolean().optional(),
  /** No review gave a verdict, so `--retry-failed` has the same work judged again. */
  isUnjudged: z.boolean().optional(),
});
export type Failure = z.infer<typeof failureSchema>;

/** What one stage of the verdict says of one thing that it looked at. */
const findingSchema = z.object({
  stage: exact,
  name: z.string(),
  result: z.enum(['passed', 'failed', 'skipped']),
  detail: z.string(),
  /** The facts behind `detail`. The keys must be words of the code's own, because the log masks only values. */
  data: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null(), z.array(z.string())])),
});
export type Finding = z.infer<typeof findingSchema>;

/** Whether a test needs a task's change. */
export const proofSchema = z.object({ result: z.enum(['tested', 'unproven', 'notMeasured']), detail: z.string() });
export type Proof = z.infer<typeof proofSchema>;

export const describeProof = ({ result, detail }: Proof): string =>
  `${result === 'notMeasured' ? 'not measured' : result}: ${detail}`;

/** Between what a proof has shown and what it warns of. */
export const PROOF_WARNING = '; no test notices';

/** For a row that may be cut short, where a warning must not come last. */
export function describeProofBriefly(proof: Proof): string {
  const warningAt = proof.result === 'tested' ? proof.detail.indexOf(PROOF_WARNING) : -1;
  return warningAt === -1 ? describeProof(proof) : `tested${proof.detail.slice(warningAt)}`;
}

export const testCountsSchema = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof testCountsSchema>;

const changedFileSchema = z.object({
  path: exact,
  kind: z.enum(['added', 'modified', 'deleted', 'renamed']),
  from: exact.optional(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

/** All that the runner saw of one attempt. Retry prompts, reports and the dashboard are made from it. */
export const evidenceSchema = z.object({
  findings: z.array(findingSchema),
  /** For display only: the first `MAX_LISTED_FILES` of `fileCount`. */
  files: z.array(changedFileSchema),
  fileCount: z.number(),
  added: z.number(),
  removed: z.number(),
  tests: z.object({ before: testCountsSchema, after: testCountsSchema }).nullable(),
  flags: z.array(flagSchema),
  /** No rule can tell whether the work is honest, so this failure stands unless a review approves. */
  suspicion: failureSchema.optional(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

/** A file that an agent has left to show its task working. It is the agent's own account, and no verdict rests on it. */
export const agentEvidenceSchema = z.discriminatedUnion('kind', [
  /** `file` is the copy in the run's folder. */
  z.object({ kind: z.enum(['image', 'text']), name: z.string(), file: exact }),
  z.object({ kind: z.literal('leftOut'), name: z.string(), reason: z.string() }),
]);
export type AgentEvidence = z.infer<typeof agentEvidenceSchema>;

export const MAX_LISTED_FILES = 200;

export const NO_EVIDENCE: Evidence = {
  findings: [],
  files: [],
  fileCount: 0,
  added: 0,
  removed: 0,
  tests: null,
  flags: [],
};

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  const parts = [`${passed} passed`];
  if (failed > 0) parts.push(`${failed} red`);
  if (skipped > 0) parts.push(`${skipped} skipped`);
  return parts.join(', ');
}

export const describeBeforeAndAfter = ({ before, after }: { before: TestCounts; after: TestCounts }): string =>
  `${describeCounts(before)} before; ${describeCounts(after)} after`;

export function describeFiles({ files, fileCount }: Evidence, max: number): string {
  const named = files.slice(0, max).map(({ path, kind, from }) => `${path} (${from ? `renamed from ${from}` : kind})`);
  const rest = fileCount > max ? ` and ${fileCount - max} more` : '';
  return listSome(named, max) + rest;
}
