// Loading string-width takes 60 ms, nearly all for its emoji pattern, and Ink calls it for every cell of a border.
import { isNarrow } from '../../src/ui/text/narrow.ts';

export default (text, options) =>
  isNarrow(text) ? text.length : require('../../node_modules/string-width/index.js').default(text, options);
