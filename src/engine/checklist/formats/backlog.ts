import { markdownFormat } from './markdown.ts';

export const backlog = markdownFormat({
  name: 'Backlog.md ticket',
  places: ['{,.}backlog/tasks/*.md'],
  unit: 'file',
  recognises: (path, { frontMatter, sections }) =>
    /(^|\/)\.?backlog\/tasks\//.test(path) ||
    (['id', 'title', 'status'].every((key) => frontMatter.has(key)) &&
      sections.some(({ headings }) => /^Acceptance Criteria$/i.test(headings.at(-1) ?? ''))),
});
