import { hasTaskHeadings } from '../units.ts';
import { markdownFormat } from './markdown.ts';

/** Both tools write steps as boxes under "Task N" headings. */
export const superpowers = markdownFormat({
  name: 'superpowers or ralphex',
  places: ['docs/superpowers/plans/*.md', 'docs/plans/*.md'],
  bookkeeping: ['/.superpowers/', '/.ralphex/progress/'],
  recognises: (_path, outline) => hasTaskHeadings(outline),
});
