import MarkdownIt from 'markdown-it';
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { UserError } from '../errors.ts';
import { plainText } from '../text/clean.ts';
import { type Checkbox, type ListLine, lookalikeIn, ownNumber, readListLine, STRAY_BOX } from './box-line.ts';
import { assertTaskCount, MAX_DEPTH, type Section } from './model.ts';
import { QUOTE_LANGUAGE } from './quoting.ts';

const markdown = new MarkdownIt({ html: true });
// Inline parsing is most of the cost, and only the blocks matter here.
markdown.core.ruler.enableOnly(['normalize', 'block']);

/** Where a box is no task. The words are those of the warning. */
type HidingPlace =
  'code' | 'a quotation' | 'an HTML comment' | 'a table' | 'front matter' | 'a code fence that is never closed';

interface Heading {
  level: number;
  text: string;
}

export interface Blocks {
  /** By line index: what keeps a box on that line from being a task. */
  hidden: (HidingPlace | undefined)[];
  headings: Map<number, Heading>;
  /** What stands between fences, outside any list. */
  codeBlocks: { line: number; text: string }[];
}

/** Finds the lines that are code, comments, tables or headings. */
export function readBlocks(lines: string[]): Blocks {
  const blocks: Blocks = { hidden: new Array(lines.length), headings: new Map(), codeBlocks: [] };
  const start = frontMatterLength(lines);
  blocks.hidden.fill('front matter', 0, start);
  // Blank lines stand in for the front matter, and a stray CR must not start a line, so that line numbers stay the same.
  const body = '\n'.repeat(start) + lines.slice(start).join('\n').replaceAll('\r', ' ');
  const tokens = markdown.parse(body, {});
  tokens.forEach((token, index) => {
    if (!token.map) return;
    const [from, to] = token.map;
    if (token.type === 'fence') {
      const isClosed = to - from > 1 && lines[to - 1]?.includes(token.markup);
      if (token.level === 0) blocks.codeBlocks.push({ line: from + 1, text: token.content });
      const closed = token.info.trim() === QUOTE_LANGUAGE ? 'a quotation' : 'code';
      blocks.hidden.fill(isClosed ? closed : 'a code fence that is never closed', from, to);
    } else if (token.type === 'code_block') blocks.hidden.fill('code', from, to);
    else if (token.type === 'table_open') blocks.hidden.fill('a table', from, to);
    else if (token.type === 'html_block' && /^\s*<(pre|script|style|textarea)\b/i.test(token.content)) {
      blocks.hidden.fill('code', from, to);
    } else if (token.type === 'heading_open' && tokens[index - 1]?.type !== 'list_item_open') {
      blocks.headings.set(from, { level: Number(token.tag[1]), text: tokens[index + 1]?.content ?? '' });
    }
  });
  hideComments(lines, blocks);
  return blocks;
}

function frontMatterLength(lines: string[]): number {
  if (lines[0]?.trimEnd() !== '---' || !/^[\w-]+:/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((line, index) => index > 0 && line.trimEnd() === '---') + 1;
}

/** Not taken from the tokens, because a comment may also open in the middle of another HTML block. */
function hideComments(lines: string[], { hidden, headings }: Blocks): void {
  let inside = false;
  lines.forEach((line, index) => {
    inside ||= !hidden[index] && /^[\s>]*<!--/.test(line);
    if (!inside) return;
    hidden[index] = 'an HTML comment';
    headings.delete(index);
    inside = !line.includes('-->');
  });
}

const MAX_FRONT_MATTER_LINES = 200;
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

/** A list item with no box. */
interface Bullet {
  line: number;
  /** What follows its bullet or number. */
  text: string;
  /** It is an item of the same outermost list as a box, and holds none. */
  isAmongBoxes: boolean;
}

export interface Outline {
  lines: string[];
  /** The same, but those that are code are empty. */
  visibleLines: string[];
  frontMatter: Map<string, string>;
  /** The number of the first line after the front matter. */
  bodyLine: number;
  /** By the index of their line. */
  headings: Map<number, Heading>;
  codeBlocks: Blocks['codeBlocks'];
  sections: Section[];
  items: RawItem[];
  boxLines: Set<number>;
  /** Marks and drawn boxes that a person may have meant as boxes. */
  lookalikes: { line: number; mark: string }[];
  /** The list items that have no box, in order. */
  bullets: Bullet[];
  /** The lines that open a `<task>` tag. */
  taskTags: number[];
  /** Line numbers of boxes that are not tasks, by where they stand. */
  strays: Map<string, number[]>;
}

/** A list item that later lines may be nested in. `item` is null if it has no box. */
type OpenListItem = ListLine & { line: number; item: RawItem | null };

/** Finds the boxes, what each is nested in, and the text that belongs to each. */
export function readOutline(lines: string[], fileName: string): Outline {
  const { hidden, headings, codeBlocks } = readBlocks(lines);
  let enclosingHeadings: Heading[] = [];
  let section: Section = { headings: [], prose: '', line: 1, level: 0, hasBoxes: false };
  const bodyLine = frontMatterLength(lines) + 1;
  const outline: Outline = {
    lines,
    visibleLines: lines.map((text, index) => (!hidden[index] || hidden[index] === 'an HTML comment' ? text : '')),
    frontMatter: readFrontMatter(lines.slice(1, Math.max(1, bodyLine - 2))),
    bodyLine,
    headings,
    codeBlocks,
    sections: [section],
    items: [],
    boxLines: new Set(),
    lookalikes: [],
    bullets: [],
    taskTags: [],
    strays: new Map(),
  };
  let openList: OpenListItem[] = [];
  let lastInSection: RawItem | null = null;
  let outerList: OuterList = { bullets: [], hasBox: false };

  for (const [index, source] of lines.entries()) {
    const line = index + 1;
    const hidingPlace = hidden[index];
    const listLine = hidingPlace ? null : readListLine(source);
    const box = listLine?.box;
    if (!box && looksLikeBox(source, hidingPlace)) addStray(outline, hidingPlace ?? 'no list item', line);
    const lookalike = box || hidingPlace ? undefined : lookalikeIn(source);
    if (lookalike) outline.lookalikes.push({ line, mark: lookalike });
    if (!hidingPlace && /^\s*<task[\s>]/.test(source)) outline.taskTags.push(line);

    const heading = box ? undefined : headings.get(index);
    if (heading) {
      enclosingHeadings = [...enclosingHeadings.filter(({ level }) => level < heading.level), heading];
      section = {
        headings: enclosingHeadings.map(({ text }) => text),
        prose: '',
        line,
        level: heading.level,
        hasBoxes: false,
      };
      outline.sections.push(section);
      openList = [];
      outerList = { bullets: [], hasBox: false };
      lastInSection = null;
      continue;
    }
    const startsParagraph = !hidingPlace && /^[^\s>]/.test(source) && lines[index - 1]?.trim() === '';
    if (listLine) openList = openList.filter((outer) => isNestedIn(listLine, outer));
    else if (startsParagraph) openList = [];
    if (!listLine && !hidingPlace && /^[^\s>]/.test(source)) outerList = { bullets: [], hasBox: false };
    if (listLine) addToList(outline, outerList, { ...listLine, line }, openList);

    if (box) {
      const number = ownNumber(box.rest.trimStart());
      const enclosing = openList.findLast((outer) => outer.item)?.item ?? null;
      const parent: RawItem | null = numberedParent(number, lastInSection) ?? enclosing;
      lastInSection = { ...box, line, source, number, details: [], prose: [], section, parent };
      outline.items.push(lastInSection);
      outline.boxLines.add(line);
      section.hasBoxes = true;
    } else if (lastInSection) {
      lastInSection.details.push(source);
      if (!hidingPlace || hidingPlace === 'an HTML comment') lastInSection.prose.push(source);
    } else if (hidingPlace !== 'front matter' && hidingPlace !== 'an HTML comment') {
      section.prose += `${source}\n`;
    }
    if (listLine) openList.push({ ...listLine, line, item: box ? lastInSection : null });

    assertTaskCount(outline.items.length, fileName);
    if (depthOf(openList) > MAX_DEPTH) {
      throw new UserError(`${fileName}:${line}: lists nest more than ${MAX_DEPTH} deep. Flatten them.`);
    }
  }
  return outline;
}

/** The outermost list that is being read. */
interface OuterList {
  /** Its own items that have no box and hold none. */
  bullets: Bullet[];
  hasBox: boolean;
}

function addToList(
  outline: Outline,
  list: OuterList,
  { box, text, line }: ListLine & { line: number },
  around: OpenListItem[],
): void {
  const [outermost] = around;
  if (!box) {
    const bullet = { line, text, isAmongBoxes: !outermost && list.hasBox };
    outline.bullets.push(bullet);
    if (!outermost) list.bullets.push(bullet);
  } else if (!outermost) {
    if (!list.hasBox) for (const bullet of list.bullets) bullet.isAmongBoxes = true;
    list.hasBox = true;
  } else if (outermost.line === list.bullets.at(-1)?.line) {
    const title = list.bullets.pop();
    if (title) title.isAmongBoxes = false;
  }
}

/** Its plain values and lists, as text. The parser reads what it can of front matter that has errors. */
function readFrontMatter(lines: string[]): Map<string, string> {
  const fields = parseDocument(lines.slice(0, MAX_FRONT_MATTER_LINES).join('\n'), { schema: 'failsafe' }).contents;
  const pairs = isMap(fields) ? fields.items : [];
  const textOf = (node: unknown): string => (isScalar(node) ? String(node.value ?? '').trim() : '');
  const entries = pairs.map(
    ({ key, value }) => [String(key), isSeq(value) ? value.items.map(textOf).join(', ') : textOf(value)] as const,
  );
  return new Map(entries.filter(([, text]) => text !== ''));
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
  if (!line.includes('[') || hidingPlace === 'front matter' || hidingPlace === 'a quotation') return false;
  return hidingPlace ? STRAY_BOX.test(line) : BOX_OUTSIDE_LIST.test(plainText(line));
}

/** `2.` is the parent of a `2.1` that follows it, even at the same depth. */
function numberedParent(number: string | undefined, previous: RawItem | null): RawItem | null {
  for (let candidate = previous; number && candidate; candidate = candidate.parent) {
    if (candidate.number && number.startsWith(`${candidate.number}.`)) return candidate;
  }
  return null;
}
