import type { ChecklistItem } from '../checklist/model.ts';
import type { Permissions } from '../checklist/permissions.ts';
import type { Settings } from '../config/schema.ts';
import { type Evidence, type Failure, type Finding, type Flag, MAX_LISTED_FILES } from '../log/evidence.ts';

/** What one part of the verdict found. A verdict is several of these, combined. */
export interface Judgement {
  findings: Finding[];
  flags: Flag[];
  /** Null if this part has no objection. */
  failure: Failure | null;
  suspicion?: Evidence['suspicion'];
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

export const wordsOf = ({ text, details }: ChecklistItem): string => `${text}\n${details}`;

interface Extras {
  data?: Finding['data'];
  flags?: Flag[];
}

export const passed = (name: string, detail: string, extras?: Extras): Judgement =>
  found({ name, result: 'passed', detail }, extras);

export const skipped = (name: string, detail: string, extras?: Extras): Judgement =>
  found({ name, result: 'skipped', detail }, extras);

export const failed = (name: string, failure: Failure, extras?: Extras): Judgement => ({
  ...found({ name, result: 'failed', detail: failure.message }, extras),
  failure,
});

/** A row of `STAGES` gives its findings its own id. Any other finding, such as "Gates", is a stage by itself. */
function found(finding: Omit<Finding, 'stage' | 'data'>, { data = {}, flags = [] }: Extras = {}): Judgement {
  const bounded = Object.entries(data).map(([key, value]) => [
    key,
    Array.isArray(value) ? value.slice(0, MAX_LISTED_FILES) : value,
  ]);
  const findings = [{ stage: finding.name.toLowerCase(), ...finding, data: Object.fromEntries(bounded) }];
  return { findings, flags, failure: null };
}

export const flagged = (flags: Flag[]): Judgement => ({ findings: [], flags, failure: null });

export const NOTHING_FOUND: Judgement = flagged([]);

/** The findings and flags of all, in order, and the first failure. */
export const combine = (...judgements: Judgement[]): Judgement => ({
  findings: judgements.flatMap(({ findings }) => findings),
  flags: judgements.flatMap(({ flags }) => flags),
  failure: judgements.find(({ failure }) => failure)?.failure ?? null,
  suspicion: judgements.find(({ suspicion }) => suspicion)?.suspicion,
});

/** The evidence so far, with what these judgements add to it. */
export function verdictOf(evidence: Evidence, ...judgements: Judgement[]): Verdict {
  const { findings, flags, failure, suspicion } = combine(...judgements);
  return {
    evidence: {
      ...(suspicion && { suspicion }),
      ...evidence,
      findings: [...evidence.findings, ...findings],
      flags: [...evidence.flags, ...flags],
    },
    failure,
  };
}
