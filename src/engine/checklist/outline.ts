import { UserError } from '../errors.ts';
import { plainText } from '../text/clean.ts';
import { type Heading, type HidingPlace, readBlocks } from './blocks.ts';
import { type Checkbox, type ListLine, ownNumber, readListLine, STRAY_BOX } from './box-line.ts';
import type { Section } from './model.ts';

const MAX_TASKS = 100_000;
const MAX_DEPTH = 40;
/** A box that starts a line, is escaped, or has something odd in front. Not a link or a link's definition. */
const BOX_OUTSIDE_LIST = /^[\s>#]*(?:[-*+]\s+)?\\?\[[ xX]\\?\](?![(:])/;

/** A list item with a box as the file has it, before it has a status, an id or options. */
export interface RawItem extends Checkbox {
  line: number;
  source: string;
  number: string | undefined;
  details: string[];
  /** The details that are not code, where options may stand. */
  prose: string[];
  section: Section;
  parent: RawItem | null;
}

export interface Outline {
  items: RawItem[];
  /** Line numbers of boxes that are not tasks, by where they stand. */
  strays: Map<string, number[]>;
}

/** A list item that later lines may be nested in. `item` is null if it has no box. */
type OpenListItem = ListLine & { item: RawItem | null };

/** Finds the boxes, what each is nested in, and the text that belongs to each. */
export function readOutline(lines: string[], fileName: string): Outline {
  const { hidden, headings } = readBlocks(lines);
  const outline: Outline = { items: [], strays: new Map() };
  let enclosingHeadings: Heading[] = [];
  let section: Section = { headings: [], prose: '' };
  let openList: OpenListItem[] = [];
  let lastInSection: RawItem | null = null;

  for (const [index, source] of lines.entries()) {
    const line = index + 1;
    const hidingPlace = hidden[index];
    const listLine = hidingPlace ? null : readListLine(source);
    const box = listLine?.box;
    if (!box && looksLikeBox(source, hidingPlace)) addStray(outline, hidingPlace ?? 'no list item', line);

    const heading = box ? undefined : headings.get(index);
    if (heading) {
      enclosingHeadings = [...enclosingHeadings.filter(({ level }) => level < heading.level), heading];
      section = { headings: enclosingHeadings.map(({ text }) => text), prose: '' };
      openList = [];
      lastInSection = null;
      continue;
    }
    const startsParagraph = !hidingPlace && /^[^\s>]/.test(source) && lines[index - 1]?.trim() === '';
    if (listLine) openList = openList.filter((outer) => isNestedIn(listLine, outer));
    else if (startsParagraph) openList = [];

    if (box) {
      const number = ownNumber(box.rest.trimStart());
      const enclosing = openList.findLast((outer) => outer.item)?.item ?? null;
      const parent: RawItem | null = numberedParent(number, lastInSection) ?? enclosing;
      lastInSection = { ...box, line, source, number, details: [], prose: [], section, parent };
      outline.items.push(lastInSection);
    } else if (lastInSection) {
      lastInSection.details.push(source);
      if (!hidingPlace || hidingPlace === 'an HTML comment') lastInSection.prose.push(source);
    } else if (hidingPlace !== 'front matter' && hidingPlace !== 'an HTML comment') {
      section.prose += `${source}\n`;
    }
    if (listLine) openList.push({ ...listLine, item: box ? lastInSection : null });

    if (outline.items.length > MAX_TASKS) {
      throw new UserError(`${fileName} has more than ${MAX_TASKS.toLocaleString('en')} tasks. Split it up.`);
    }
    if (depthOf(openList) > MAX_DEPTH) {
      throw new UserError(`${fileName}:${line}: lists nest more than ${MAX_DEPTH} deep. Flatten them.`);
    }
  }
  return outline;
}

const isNestedIn = (inner: ListLine, outer: ListLine): boolean =>
  inner.indent >= outer.indent + 2 && inner.quoteDepth >= outer.quoteDepth;

/** By indentation, or by the parts of a number such as `1.2.3`. */
const depthOf = (openList: OpenListItem[]): number =>
  Math.max(openList.length, openList.at(-1)?.item?.number?.split('.').length ?? 0);

function addStray({ strays }: Outline, place: string, line: number): void {
  const lines = strays.get(place) ?? [];
  lines.push(line);
  strays.set(place, lines);
}

function looksLikeBox(line: string, hidingPlace: HidingPlace | undefined): boolean {
  if (!line.includes('[') || hidingPlace === 'front matter') return false;
  return hidingPlace ? STRAY_BOX.test(line) : BOX_OUTSIDE_LIST.test(plainText(line));
}

/** `2.` is the parent of a `2.1` that follows it, even at the same depth. */
function numberedParent(number: string | undefined, previous: RawItem | null): RawItem | null {
  for (let candidate = previous; number && candidate; candidate = candidate.parent) {
    if (candidate.number && number.startsWith(`${candidate.number}.`)) return candidate;
  }
  return null;
}
