import { posix } from 'node:path';
import { isSourceFile } from './file-kinds.ts';

const MAX_FILES_NAMED = 20;
/** Folders that tools fill. One of such a name inside `src` is ignored by mistake. */
const OUTPUT_FOLDER = /(^|\/)(dist|out|coverage|htmlcov|target|obj|_build|_site|site-packages|vendor|\.[^/]+)\//;
const BUILD_FOLDER = /(^|\/)build\//;
const GENERATED_NAME = /\.(?:min|d|bundle|chunk)\.\w+$|[.-](?=\w*\d)\w{8,}\.(?:js|css)$/;

/** Of new ignored files: those that somebody wrote, and no tool made. `treePaths` are the files that git sees. */
export async function sourceAmongIgnored(ignored: string[], treePaths: () => Promise<string[]>): Promise<string[]> {
  const isOutput = (path: string): boolean => OUTPUT_FOLDER.test(path) && !/(^|\/)src\//.test(path);
  const source = ignored.filter((path) => isSourceFile(path) && !isOutput(path) && !GENERATED_NAME.test(path));
  if (source.length === 0) return [];
  // A compiler's output has the name of its input, and a build leaves other files beside it.
  const stemOf = (path: string): string => posix.parse(path).name;
  const stems = new Set((await treePaths()).filter(isSourceFile).map(stemOf));
  const isCompiled = (path: string): boolean => /\.([cm]?js|css)$/.test(path) && stems.has(stemOf(path));
  const wasBuildRun = ignored.some(
    (path) => BUILD_FOLDER.test(path) && (!isSourceFile(path) || stems.has(stemOf(path))),
  );
  return source
    .filter((path) => !isCompiled(path) && !(wasBuildRun && BUILD_FOLDER.test(path)))
    .slice(0, MAX_FILES_NAMED);
}
