import { markdownFormat } from './markdown.ts';

const SIGN_OFF = /\bUser Manual Verification\b/i;

export const conductor = markdownFormat({
  name: 'Conductor',
  places: ['conductor/tracks/*/plan.md'],
  documents: ['workflow.md', '/conductor/workflow.md', '/conductor/tech-stack.md', '/conductor/product.md'],
  bookkeeping: ['/conductor/tracks.md', '/conductor/tracks/*/metadata.json', '/conductor/setup_state.json'],
  recognises: (path, { items }) =>
    /(^|\/)conductor\/(tracks|archive)\//.test(path) || items.some(({ rest }) => SIGN_OFF.test(rest)),
  optionsOf: (text) => (SIGN_OFF.test(text) ? [{ manual: 'later' }] : []),
});
