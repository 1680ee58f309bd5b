import type { Settings } from '../../config/schema.ts';
import type { ChecklistItem, Format, Section, TagChoice } from '../model.ts';
import type { Outline } from '../outline.ts';

/** How a plan is to be read, by the settings and by what its run has logged. */
export interface Dialect extends Pick<Settings['checklist'], 'dashMeans' | 'rules' | 'unit'>, TagChoice {
  /** By its text now: the text of a task before an agent added a note to it. */
  annotated?: ReadonlyMap<string, string>;
}

/** A file that may be a plan. It is either JSON or Markdown, and the other is null. */
export interface PlanFile {
  /** With forward slashes. */
  path: string;
  source: string;
  json: unknown;
  outline: Outline | null;
}

/** What a format reads from a file. The items have no key yet, and their `id` is the number that they give themselves. */
export interface PlanContent {
  /** What gets one session, as the preview names it. */
  unit: string;
  isClosed?: boolean;
  openElsewhere?: string;
  items: ChecklistItem[];
  sections: Section[];
  warnings: string[];
}

/** One tool's way of keeping a plan. */
export interface PlanFormat extends Format {
  /** Globs, from the workspace, for where the tool keeps its plans. */
  places: string[];
  recognises(file: PlanFile): boolean;
  read(file: PlanFile, dialect: Dialect): PlanContent;
}
