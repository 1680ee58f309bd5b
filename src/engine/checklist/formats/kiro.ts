import { markdownFormat } from './markdown.ts';

export const kiro = markdownFormat({
  name: 'Kiro',
  places: ['.kiro/specs/*/tasks.md'],
  documents: ['bugfix.md', '/.kiro/steering/**/*.md'],
  unit: 'box',
  recognises: (path) => /(^|\/)\.kiro\//.test(path),
});
