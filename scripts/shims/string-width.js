// Loading string-width takes 60 ms, nearly all for its emoji pattern, and Ink calls it for every cell of a border.
import { isNarrow } from '../../src/ui/text/narrow.ts';

// In the bundle, `require` runs a module only when it is first reached.
export default (text, options) => (isNarrow(text) ? text.length : require('string-width').default(text, options));
