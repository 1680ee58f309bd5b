import { markdownFormat } from './markdown.ts';

export const bmad = markdownFormat({
  name: 'BMAD story',
  places: ['_bmad-output/implementation-artifacts/{,stories/}*.md', 'docs/{stories,sprint-artifacts}/*.md'],
  documents: ['/_bmad-output/project-context.md'],
  bookkeeping: ['sprint-status.yaml'],
  unit: 'parent',
  recognises: (path, { sections }) =>
    /(^|\/)_bmad-output\//.test(path) ||
    sections.some(({ headings }) => /^Tasks ?\/ ?Subtasks\b/i.test(headings.at(-1) ?? '')),
});
