import { UserError } from '../errors.ts';
import { plainText } from '../text/clean.ts';
import { type ListLine, ownNumber, readListLine, STRAY_BOX } from './box-line.ts';
import { readLayout } from './layout.ts';
import type { Section } from './model.ts';

const MAX_TASKS = 100_000;
const MAX_DEPTH = 40;

/** A box as the file has it, before it has a meaning. */
export interface Entry extends NonNullable<ListLine['box']> {
  line: number;
  source: string;
  number: string | undefined;
  details: string[];
  /** The details that are not code, where options may stand. */
  prose: string[];
  section: Section;
  parent: Entry | null;
}

export interface Outline {
  entries: Entry[];
  /** Line numbers of boxes that are not tasks, by where they stand. */
  strays: Map<string, number[]>;
}

/** Finds the boxes, what each is nested in, and the text that belongs to each. */
export function readOutline(lines: string[], fileName: string): Outline {
  const { hidden, headings } = readLayout(lines);
  const outline: Outline = { entries: [], strays: new Map() };
  let trail: { level: number; text: string }[] = [];
  let section: Section = { headings: [], prose: '' };
  let open: (ListLine & { entry: Entry | null })[] = [];
  let last: Entry | null = null;

  for (const [index, source] of lines.entries()) {
    const hiding = hidden[index];
    const item = hiding ? null : readListLine(source);
    const heading = item?.box ? undefined : headings.get(index);
    if (!item?.box && hiding !== 'front matter' && looksLikeBox(source, Boolean(hiding))) {
      const place = hiding ?? 'no list item';
      if (!outline.strays.has(place)) outline.strays.set(place, []);
      outline.strays.get(place)?.push(index + 1);
    }
    if (heading) {
      trail = [...trail.filter(({ level }) => level < heading.level), heading];
      section = { headings: trail.map(({ text }) => text), prose: '' };
      [open, last] = [[], null];
      continue;
    }
    if (item) open = open.filter((outer) => item.indent >= outer.indent + 2 && item.quoteDepth >= outer.quoteDepth);
    else if (!hiding && /^[^\s>]/.test(source) && lines[index - 1]?.trim() === '') open = [];

    let entry: Entry | null = null;
    if (item?.box) {
      const number = ownNumber(item.box.rest.trimStart());
      const parent: Entry | null = numberedParent(number, last) ?? open.findLast((outer) => outer.entry)?.entry ?? null;
      entry = { ...item.box, line: index + 1, source, number, details: [], prose: [], section, parent };
      last = entry;
      if (outline.entries.push(entry) > MAX_TASKS) {
        throw new UserError(`${fileName} has more than ${MAX_TASKS.toLocaleString('en')} tasks. Split it up.`);
      }
    } else if (last) {
      last.details.push(source);
      if (!hiding || hiding === 'an HTML comment') last.prose.push(source);
    } else if (hiding !== 'front matter' && hiding !== 'an HTML comment') section.prose += `${source}\n`;

    if (item) open.push({ ...item, entry });
    if (open.length > MAX_DEPTH || (entry?.number?.split('.').length ?? 0) > MAX_DEPTH) {
      throw new UserError(`${fileName}:${index + 1}: lists nest more than ${MAX_DEPTH} deep. Flatten them.`);
    }
  }
  return outline;
}

function looksLikeBox(line: string, isHidden: boolean): boolean {
  if (!line.includes('[')) return false;
  if (isHidden) return STRAY_BOX.test(line);
  return /^[\s>#]*(?:[-*+]\s+)?\\?\[[ xX]\\?\](?![(:])/.test(plainText(line));
}

/** `2.` is the parent of a `2.1` that follows it, even at the same depth. */
function numberedParent(number: string | undefined, previous: Entry | null): Entry | null {
  for (let candidate = previous; number && candidate; candidate = candidate.parent) {
    if (candidate.number && number.startsWith(`${candidate.number}.`)) return candidate;
  }
  return null;
}
