// What the formats that are Markdown with boxes have in common.

import type { WrittenOptions } from '../../config/task-options.ts';
import { readBoxes } from '../boxes.ts';
import { withBoxesMarked } from '../marks.ts';
import type { ChecklistItem } from '../model.ts';
import type { Outline } from '../outline.ts';
import { hasTaskBoxes, hasTaskHeadings, type MarkdownUnit, toUnits, warningsAbout } from '../units.ts';
import type { PlanFormat } from './format.ts';

const USUAL_DOCUMENTS = ['requirements.md', 'design.md', 'spec.md', 'plan.md'];

interface MarkdownFormat
  extends Pick<PlanFormat, 'name' | 'places'>,
    Partial<Pick<PlanFormat, 'documents' | 'bookkeeping'>> {
  recognises(path: string, outline: Outline): boolean;
  /** Without it, the plan's shape decides. */
  unit?: MarkdownUnit;
  /** Options that the tool's own conventions give to a box. */
  optionsOf?(text: string): WrittenOptions[];
  /** Is given the boxes before they become units, and may add to what is known of them. */
  refine?(boxes: ChecklistItem[], outline: Outline): void;
}

export const markdownFormat = (format: MarkdownFormat): PlanFormat => ({
  name: format.name,
  places: format.places,
  documents: [...USUAL_DOCUMENTS, ...(format.documents ?? [])],
  bookkeeping: format.bookkeeping ?? [],
  recordsProgress: true,
  recognises: ({ path, outline }) => outline !== null && format.recognises(path, outline),
  read({ path, outline }, dialect) {
    if (!outline) throw new Error('a file that is no Markdown was read as Markdown');
    const boxes = readBoxes(outline, path, dialect, format.optionsOf);
    format.refine?.(boxes, outline);
    const unit = dialect.unit === 'auto' ? unitOf(format, outline) : dialect.unit;
    // Whoever sets `box` wants every box to be a task, under a heading of criteria too.
    const { items, warnings } =
      dialect.unit === 'box' ? { items: boxes, warnings: [] } : toUnits(boxes, { outline, unit, path, dialect });
    return { unit, items, sections: outline.sections, warnings: [...warningsAbout(outline, boxes, path), ...warnings] };
  },
  write: withBoxesMarked,
});

function unitOf({ unit }: MarkdownFormat, outline: Outline): MarkdownUnit {
  if (unit === 'file') return unit;
  if (hasTaskHeadings(outline)) return 'heading';
  return unit ?? (hasTaskBoxes(outline) ? 'parent' : 'box');
}
