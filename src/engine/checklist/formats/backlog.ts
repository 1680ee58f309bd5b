import type { PlanFormat } from './format.ts';
import { markdownFormat } from './markdown.ts';

const ticket = markdownFormat({
  name: 'Backlog.md ticket',
  places: ['{,.}backlog/tasks/*.md'],
  unit: 'file',
  recognises: (path, { frontMatter, sections }) =>
    /(^|\/)\.?backlog\/tasks\//.test(path) ||
    (['id', 'title', 'status'].every((key) => frontMatter.has(key)) &&
      sections.some(({ headings }) => /^Acceptance Criteria$/i.test(headings.at(-1) ?? ''))),
});

export const backlog: PlanFormat = {
  ...ticket,
  read(file, dialect) {
    const content = ticket.read(file, dialect);
    const isClosed = /^done$/i.test(file.outline?.frontMatter.get('status') ?? '');
    const needed = file.outline?.frontMatter.get('dependencies');
    if (isClosed) content.warnings.push("The ticket's status is Done. A box that is still open is run all the same.");
    if (needed) content.warnings.push(`The ticket depends on ${needed}. The runner does not look at other tickets.`);
    return { ...content, isClosed };
  },
};
