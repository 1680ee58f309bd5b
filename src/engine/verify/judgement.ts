import type { ChecklistItem } from '../checklist/model.ts';
import type { Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import type { Evidence, Failure, Finding, Flag } from '../log/evidence.ts';

/** What one part of the verdict found. A verdict is several of these, combined. */
export interface Judgement {
  findings: Finding[];
  flags: Flag[];
  /** Null if this part has no objection. */
  failure: Failure | null;
}

export interface Verdict {
  evidence: Evidence;
  failure: Failure | null;
}

/** The task and the settings that a candidate is judged by. */
export interface Policy {
  /** As the user worded it, with no notes that a session has added since. */
  task: ChecklistItem;
  permissions: Permissions;
  settings: Settings;
}

export const passed = (name: string, detail: string, flags: Flag[] = []): Judgement => ({
  findings: [{ name, result: 'passed', detail }],
  flags,
  failure: null,
});

export const skipped = (name: string, detail: string, flags: Flag[] = []): Judgement => ({
  findings: [{ name, result: 'skipped', detail }],
  flags,
  failure: null,
});

export const failed = (name: string, failure: Failure, flags: Flag[] = []): Judgement => ({
  findings: [{ name, result: 'failed', detail: failure.message }],
  flags,
  failure,
});

export const flagged = (flags: Flag[]): Judgement => ({ findings: [], flags, failure: null });

export const NOTHING_FOUND: Judgement = flagged([]);

/** The findings and flags of all, in order, and the first failure. */
export const combine = (...judgements: Judgement[]): Judgement => ({
  findings: judgements.flatMap(({ findings }) => findings),
  flags: judgements.flatMap(({ flags }) => flags),
  failure: judgements.find(({ failure }) => failure)?.failure ?? null,
});

/** The evidence so far, with what these judgements add to it. */
export function verdictOf(evidence: Evidence, ...judgements: Judgement[]): Verdict {
  const { findings, flags, failure } = combine(...judgements);
  return {
    evidence: { ...evidence, findings: [...evidence.findings, ...findings], flags: [...evidence.flags, ...flags] },
    failure,
  };
}
