import { closeSync, openSync, readdirSync, readlinkSync, readSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { ALWAYS_IGNORED, isPackageFolder, outputFolders } from '../git/ignore-rules.ts';
import { statsOf } from '../store/file-entries.ts';
import { decodeName, encodeName, onDisk } from '../store/file-names.ts';

const CHUNK_BYTES = 1 << 20;
const hasRemadeName = picomatch(ALWAYS_IGNORED, { dot: true });
const LEFT_BY_INSTALL = /(^|\/)(\.husky\/_|\.pnp\.(cjs|loader\.mjs|data\.json)|\.yarn\/(unplugged|install-state\.gz))$/;

/** Paths are from the folder that was listed, with forward slashes. */
interface FolderContents {
  /** Files and links. A FIFO or a socket has no content, and is left out. */
  files: string[];
  /** The folders that have a `.git`, outermost first. The listed folder itself is ''. */
  repositories: string[];
}

/** All that is in `root`, whatever git thinks of it. Throws if a folder cannot be read. */
export function listFolder(
  root: string,
  isSkipped: (path: string, stats: Stats) => boolean = () => false,
): FolderContents {
  const contents: FolderContents = { files: [], repositories: [] };
  const folders = statsOf(root) ? [''] : [];
  for (const folder of folders) {
    for (const name of readdirSync(onDisk(root, folder), 'buffer').map(decodeName)) {
      const path = folder === '' ? name : `${folder}/${name}`;
      if (name === '.git') contents.repositories.push(folder);
      const stats = statsOf(join(root, path));
      if (name === '.git' || !stats || isSkipped(path, stats)) continue;
      if (stats.isDirectory()) folders.push(path);
      else if (stats.isFile() || stats.isSymbolicLink()) contents.files.push(path);
    }
  }
  return contents;
}

/** As `listFolder`, less what an install or a build makes again and no snapshot holds: dependencies and caches. */
export function listWork(root: string): FolderContents {
  const isRemade = (path: string): boolean => hasRemadeName(posix.basename(path)) || LEFT_BY_INSTALL.test(path);
  const isRemadeFolder = (path: string): boolean =>
    isPackageFolder(root, path) || outputFolders(root, [`${path}/`]).length > 0;
  return listFolder(root, (path, stats) => isRemade(path) || (stats.isDirectory() && isRemadeFolder(path)));
}

/** Whether two paths have the same content, or are the same link. */
export function hasSameContent(onePath: string, otherPath: string): boolean {
  const [one, other] = [encodeName(onePath), encodeName(otherPath)];
  const [oneStats, otherStats] = [statsOf(onePath), statsOf(otherPath)];
  if (!oneStats || !otherStats) return false;
  if (oneStats.isSymbolicLink())
    return otherStats.isSymbolicLink() && readlinkSync(one, 'buffer').equals(readlinkSync(other, 'buffer'));
  // One file that is reached by two paths, through a linked folder, is no copy.
  const isOneFile = oneStats.ino === otherStats.ino && oneStats.dev === otherStats.dev && oneStats.nlink === 1;
  if (isOneFile || !oneStats.isFile() || !otherStats.isFile()) return false;
  return oneStats.size === otherStats.size && hasSameBytes(one, other, oneStats.size);
}

/** Compares the first `size` bytes of two files. */
export function hasSameBytes(one: Buffer, other: Buffer, size: number): boolean {
  for (let position = 0; position < size; position += CHUNK_BYTES) {
    const length = Math.min(CHUNK_BYTES, size - position);
    if (!readPart(one, position, length).equals(readPart(other, position, length))) return false;
  }
  return true;
}

function readPart(path: Buffer, position: number, length: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes, 0, length, position));
  } finally {
    closeSync(file);
  }
}

/** The files under `root`, less dependencies and caches. A run lists its snapshot, but a preview may not write one. */
export function listFiles(root: string, inner = ''): string[] {
  const skipped = ['.git', '.antigravity', ...ALWAYS_IGNORED];
  return readdirSync(join(root, inner), { withFileTypes: true })
    .filter(({ name }) => !skipped.includes(name))
    .flatMap((entry) => (entry.isDirectory() ? listFiles(root, `${inner}${entry.name}/`) : inner + entry.name));
}
