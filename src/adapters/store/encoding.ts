// A user's text is UTF-8, or UTF-16 if a byte order mark says so. The mark stays in the text, and is written back with it.

import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { utf16fromStringLoose } from '@exodus/bytes/utf16.js';

export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

export const encodingOf = (bytes: Uint8Array): Encoding => getBOMEncoding(bytes) ?? 'utf-8';

/** With `fatal`, bytes that are no text throw. Without it they are replaced. */
export const decodeText = (bytes: Uint8Array, { fatal = false } = {}): string =>
  new TextDecoder(encodingOf(bytes), { fatal, ignoreBOM: true }).decode(bytes);

export function encodeText(text: string, encoding: Encoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const withMark = text.replace(/^\ufeff?/, '\ufeff');
  return Buffer.from(utf16fromStringLoose(withMark, encoding === 'utf-16le' ? 'uint8-le' : 'uint8-be'));
}
