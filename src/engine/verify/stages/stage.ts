import type { Evidence } from '../../log/evidence.ts';
import type { Change } from '../changes.ts';
import type { Baseline, Check } from '../checks.ts';
import type { Judgement, Policy } from '../judgement.ts';
import type { CheckRunner, Readers } from '../ports.ts';
import type { SourceFile } from '../proof/source.ts';
import type { TestEdits } from '../tampering/test-edits.ts';

/** One question that the verdict asks of the work. */
export interface Stage {
  /** Stored with each of its findings, and published. */
  id: string;
  /** It can fail over a check that the project no longer declares, and its failure then says so. */
  runsProjectChecks?: boolean;
  judge(input: StageInput, policy: Policy, tools: Tools): Promise<StageResult>;
}

export type Tools = Readers & CheckRunner;

export interface StageInput {
  /** Of the tree that the task began from. */
  baseline: Baseline;
  /** The baseline that this work would leave, as far as the earlier stages have measured it. */
  next: Baseline;
  /** The checks that the work is held to. */
  checks: Check[];
  /** Those of them that the project no longer declares. */
  undeclared: Check[];
  changes: Change[];
  edits: TestEdits;
  source: SourceFile[];
  /** The baseline's results can stand in for a run of the checks. */
  areResultsKnown: boolean;
  areExpectedFailuresDue: boolean;
  /** The baseline is that of two lines of work, which the tree merges. */
  isMerge: boolean;
}

interface StageResult extends Judgement {
  /** What it has measured of the next baseline. */
  next?: Partial<Baseline>;
  tests?: Evidence['tests'];
  /** Only a review can tell whether the work may stand. */
  needsReview?: boolean;
}
