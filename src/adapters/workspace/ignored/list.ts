import { type BigIntStats, existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { relativePath } from '../../../engine/text/paths.ts';
import { LOCK_FILE } from '../../../engine/verify/file-kinds.ts';
import { ALWAYS_IGNORED, isPackageFolder, outputFolders } from '../../git/ignore-rules.ts';
import { namesIfReadable, statsIfReadable } from '../../git/ignored-files.ts';

// Which of the files that no snapshot holds may be the only copy of something.

/** Listing them costs time before and after each session. The folders nearest to the top come first. */
const MAX_FILES = 200_000;

/** What tools make again, wherever it lies. */
const isRemade = picomatch(
  [
    ...ALWAYS_IGNORED,
    ...[
      '.antigravity',
      '.cache',
      '.nyc_output',
      '.terraform',
      '.dart_tool',
      '.angular',
      '.expo',
      '.vite',
      '.docusaurus',
    ],
    ...['.eslintcache', '.stylelintcache', '*.tsbuildinfo', '*.py[co]', '*.pid', '.*.sw?', '*-shm', 'Thumbs.db'],
  ],
  { dot: true },
);

/** These count as output only among the project's own files. Inside `uploads/`, a folder `build` is the user's. */
const isOutputName = picomatch(
  [
    ...['dist', 'build', '_build', 'cmake-build-*', '.output', 'storybook-static', 'Pods', '.yarn', '.pnp.*'],
    ...[
      'coverage',
      'coverage.*',
      '.coverage',
      '.coverage.*',
      'htmlcov',
      'test-results',
      'playwright-report',
      'junit*.xml',
    ],
    '*.log',
    '*.{o,obj,a,so,dylib,dll,exe,pdb,class,gcda,gcno}',
  ],
  { dot: true },
);

/** What editors, hook managers and frameworks rewrite as they run. */
const BOOKKEEPING = /(^|\/)(\.idea\/workspace\.xml|\.husky\/_|tmp\/cache|var\/cache|bootstrap\/cache|vendor\/bundle)$/;

const LOG = /(^|\/)(logs?|tmp)\/.*\.log$/;

/** A folder `out` holds the results of experiments as often as a build, so these count there. */
const DATA =
  /\.(csv|tsv|jsonl|xlsx?|ods|docx?|pdf|parquet|db|sqlite3?|sql|pkl|npy|npz|h5|pt|ckpt|safetensors|ipynb|mp4|wav)$/i;

export interface FileState {
  /** Differs once the file has been written to, or another has taken its place. */
  fingerprint: string;
  size: number;
}

/** A hard link changes the time of the last change of status, so that is left out. */
export const stateOf = ({ ino, size, mtimeNs }: BigIntStats): FileState => ({
  fingerprint: `${ino}:${size}:${mtimeNs}`,
  size: Number(size),
});

export interface Listed {
  files: Map<string, FileState>;
  /** The first folder that did not fit, if any. */
  firstUnlisted: string | null;
}

/** `roots` are the outermost files and folders that the snapshot lacks. `skipped` are absolute paths. */
export function listUsersIgnored(workspace: string, roots: string[], skipped: string[]): Listed {
  const isOutput = (path: string): boolean =>
    isOutputName(posix.basename(path)) || LOCK_FILE.test(path) || outputFolders(workspace, [`${path}/`]).length > 0;
  const isCacheFolder = (path: string): boolean =>
    isPackageFolder(workspace, path) || existsSync(join(workspace, path, 'CACHEDIR.TAG'));
  const skippedNames = new Set(skipped.map((path) => relativePath(workspace, path)));
  const listed: Listed = { files: new Map(), firstUnlisted: null };
  const folders: string[] = [];
  const outFolders = roots.filter((root) => posix.basename(root) === 'out').map((root) => root.replace(/\/?$/, '/'));
  const isBuilt = (path: string): boolean => outFolders.some((out) => path.startsWith(out)) && !DATA.test(path);
  const visit = (path: string): void => {
    if (isRemade(posix.basename(path)) || BOOKKEEPING.test(path) || LOG.test(path) || skippedNames.has(path)) return;
    const stats = statsIfReadable(workspace, path);
    if (stats?.isDirectory() && !isCacheFolder(path)) folders.push(path);
    if ((stats?.isFile() || stats?.isSymbolicLink()) && !isBuilt(path)) listed.files.set(path, stateOf(stats));
  };
  for (const root of roots.map((path) => path.replace(/\/$/, ''))) if (!isOutput(root)) visit(root);
  for (const folder of folders) {
    const names = namesIfReadable(workspace, folder) ?? [];
    if (listed.files.size + names.length > MAX_FILES) listed.firstUnlisted ??= folder;
    else for (const name of names) visit(`${folder}/${name}`);
  }
  return listed;
}
