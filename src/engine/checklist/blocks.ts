import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt({ html: true });
// Inline parsing is most of the cost, and only the blocks matter here.
markdown.core.ruler.enableOnly(['normalize', 'block']);

/** Where a box is no task. The words are those of the warning. */
export type HidingPlace = 'code' | 'an HTML comment' | 'a table' | 'front matter' | 'a code fence that is never closed';

export interface Heading {
  level: number;
  text: string;
}

export interface Blocks {
  /** By line index: what keeps a box on that line from being a task. */
  hidden: (HidingPlace | undefined)[];
  headings: Map<number, Heading>;
}

/** Finds the lines that are code, comments, tables or headings. */
export function readBlocks(lines: string[]): Blocks {
  const blocks: Blocks = { hidden: new Array(lines.length), headings: new Map() };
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
      blocks.hidden.fill(isClosed ? 'code' : 'a code fence that is never closed', from, to);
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

export function frontMatterLength(lines: string[]): number {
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
