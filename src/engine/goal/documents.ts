// The three files of a generated plan. They lie in one folder.

import { dirname, join } from 'node:path';
import type { ChecklistKeeper } from '../checklist/keeper.ts';
import type { GoalPorts } from './ports.ts';

export const WRITING_PHASES = ['requirements', 'research', 'checklist'] as const;
export type WritingPhase = (typeof WRITING_PHASES)[number];

export const DOCUMENT_OF: Record<WritingPhase, string> = {
  requirements: 'requirements.md',
  research: 'research.md',
  checklist: 'tasks.md',
};

export const MAX_DOCUMENT_BYTES = 1_000_000;

export const pathOfDocument = (checklist: ChecklistKeeper, phase: WritingPhase): string =>
  phase === 'checklist' ? checklist.file.path : join(dirname(checklist.file.path), DOCUMENT_OF[phase]);

/** Null if it is missing, a link, too large, or no text. */
export function readDocument(ports: Pick<GoalPorts, 'checklist'>, phase: WritingPhase): string | null {
  return ports.checklist.file.readDocument(pathOfDocument(ports.checklist, phase), MAX_DOCUMENT_BYTES);
}

const NAMED_PHASE = /^[\s>*_`•-]*(requirements|research|checklist)(?:\.md)?[*_`]*\s*:/gim;

/** The earliest phase that these findings name at the start of a line. */
export function phaseNamedIn(findings: string): WritingPhase | undefined {
  const named = [...findings.matchAll(NAMED_PHASE)].map(([, name]) => name?.toLowerCase());
  return WRITING_PHASES.find((phase) => named.includes(phase));
}
