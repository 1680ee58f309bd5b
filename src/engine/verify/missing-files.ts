import { posix } from 'node:path';
import { type Change, pathsOf } from './changes.ts';
import { isSourceFile } from './file-kinds.ts';

const CREATING_VERB = /\b(?:create|add|write|implement|generate|define|scaffold)\b/i;
/** A word that ends with an extension, with the word before it. */
const FILE_NAME = /(?<=(?:^|\s)(\S*)\s+[("'*]*(`?))((?:\.\/)?[\w.-]+(?:\/[\w.-]+)*\.\w+)(?=[`)"'*.,;:]*(?:\s|$))/g;
/** After these, a file is a source or a comparison, and not the thing to create. */
const REFERRING_WORD = /^\(?(?:from|like|see|per|of|than|as|with|using|not|no|e\.g\.,?|(?:remov|delet|replac)\w+)$/i;
const OTHER_PROJECT_FILE = /\.(?:md|mdx|rst|json|ya?ml|toml|html|xml|proto|graphql|prisma)$/;

interface ProjectFiles {
  exists(path: string): boolean;
  paths(): Promise<string[]>;
}

/** The files that the task's text says to create, and that are nowhere in the project. */
export async function findMissingFiles(text: string, changes: Change[], project: ProjectFiles): Promise<string[]> {
  const named = filesToCreate(text).filter((path) => !project.exists(path));
  if (named.length === 0) return [];
  // The task may give a path from a subfolder, or name a file that it has moved or deleted.
  const known = [...pathsOf(changes), ...(await project.paths())];
  return named.filter((path) => !known.some((other) => other === path || other.endsWith(`/${path}`)));
}

function filesToCreate(text: string): string[] {
  const verb = CREATING_VERB.exec(text);
  if (!verb) return [];
  const paths: string[] = [];
  for (const { index, 1: wordBefore = '', 2: backtick, 3: path = '' } of text.matchAll(FILE_NAME)) {
    // Without a folder, "Vue.js" and "res.json" look like files too.
    const isBareFile = /^create$/i.test(wordBefore) || (backtick !== '' && /^(?:in|file)$/i.test(wordBefore));
    const isHost = /^[\w-]+(?:\.\w+)+\//.test(path);
    const isFile =
      (path.includes('/') || isBareFile) && !isHost && (isSourceFile(path) || OTHER_PROJECT_FILE.test(path));
    if (isFile && index > verb.index && !REFERRING_WORD.test(wordBefore)) paths.push(posix.normalize(path));
  }
  return [...new Set(paths)].filter((path) => !path.startsWith('../'));
}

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
