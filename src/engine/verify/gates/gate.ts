import type { Settings } from '../../config/schema.ts';
import type { SWITCHABLE_GATES } from '../../config/task-options.ts';
import type { Change, Texts } from '../changes.ts';

export interface GateInput {
  changes: Change[];
  texts: Texts;
  settings: Settings['gates'];
  /** What the sessions of this attempt did to protected files. */
  protectedChanges: string[];
}

export interface Gate {
  name: (typeof SWITCHABLE_GATES)[number];
  /** What the gate objects to, or null. Whether that blocks or flags is a setting. */
  find(input: GateInput): string | null | Promise<string | null>;
}
