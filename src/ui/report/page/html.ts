import MarkdownIt from 'markdown-it';

/** Text that may go into the page as it is. */
export class Html {
  constructor(readonly source: string) {}
}

type Part = Html | string | number | false | null | undefined | Part[];

/** No link and no image is made of anybody's words, so the page leads nowhere and loads nothing. */
const markdownIt = new MarkdownIt({ html: false, breaks: true }).disable(['link', 'image', 'autolink', 'reference']);

/** A template in which every string is escaped. */
export function html(template: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: template }, ...parts.map(sourceOf)));
}

function sourceOf(part: Part): string {
  if (part instanceof Html) return part.source;
  if (Array.isArray(part)) return part.map(sourceOf).join('');
  return part || part === 0 ? markdownIt.utils.escapeHtml(String(part)) : '';
}

export const fromMarkdown = (text: string): Html => new Html(markdownIt.render(text));
