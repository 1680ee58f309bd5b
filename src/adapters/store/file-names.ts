// A file name is bytes, and need not be UTF-8. So that such a name survives as a string, each of its bytes above 127
// stands as a lone surrogate, which no UTF-8 text decodes to.
import { isUtf8 } from 'node:buffer';
import { resolve } from 'node:path';

const SURROGATE_OFFSET = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Each part is decoded alone, so that a folder has one spelling whatever is in it.
  const parts = bytes.toString('latin1').split('/');
  return parts.map(decodePart).join('/');
}

export function encodeName(name: string): Buffer {
  if (!ESCAPED_BYTE.test(name)) return Buffer.from(name);
  const encodePiece = (piece: string): Buffer =>
    ESCAPED_BYTE.test(piece) ? Buffer.of(piece.charCodeAt(0) - SURROGATE_OFFSET) : Buffer.from(piece);
  return Buffer.concat(name.split(ESCAPED_BYTE).map(encodePiece));
}

/** What the functions of `node:fs` take for the file `name` in `folder`. */
export const onDisk = (folder: string, name: string): Buffer => encodeName(resolve(folder, name));

function decodePart(latin1: string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  return latin1.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(SURROGATE_OFFSET + byte.charCodeAt(0)));
}
