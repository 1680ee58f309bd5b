import { markdownFormat } from './markdown.ts';

/** Each box of its roadmap names a plan file. Those files have their tasks in tags, which the runner does not run. */
export const gsd = markdownFormat({
  name: 'GSD roadmap',
  places: ['.planning/ROADMAP.md'],
  documents: ['PROJECT.md', 'REQUIREMENTS.md', 'phases/*/*-PLAN.md'],
  bookkeeping: ['/.planning/'],
  recognises: (path) => /(^|\/)\.planning\//.test(path),
});
