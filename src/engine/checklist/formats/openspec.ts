import { markdownFormat } from './markdown.ts';

export const openSpec = markdownFormat({
  name: 'OpenSpec',
  places: ['openspec/changes/*/tasks.md'],
  documents: ['proposal.md', 'specs/**/*.md', '/openspec/project.md'],
  unit: 'box',
  recognises: (path) => /(^|\/)openspec\/changes\//.test(path),
});
