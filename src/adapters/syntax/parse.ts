import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { asset } from '../process/assets.ts';

const EXTENSIONS = {
  javascript: 'js jsx mjs cjs',
  typescript: 'ts mts cts',
  tsx: 'tsx',
  python: 'py pyi',
  go: 'go',
  rust: 'rs',
  'c-sharp': 'cs',
  java: 'java',
  cpp: 'c h cc cpp cxx hh hpp hxx',
  ruby: 'rb rake gemspec',
  php: 'php',
  bash: 'sh bash',
  css: 'css',
};
export type Grammar = keyof typeof EXTENSIONS;
export type SyntaxNode = TreeSitter.Node;

// A tree takes hundreds of bytes for each step of the parser, and that memory is never given back. A file that is over
// one of these limits is not parsed, and any change to it counts as real.
const MAX_PARSED_CHARACTERS = 1_000_000;
/** The parser reports once in a hundred steps. This is enough for about 400 kB of ordinary code. */
const MAX_PROGRESS_REPORTS = 2500;
const MAX_CHILDREN = 50_000;

/** Without a byte order mark, and with LF line ends. */
export const normalised = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

/** By the file's extension, or for a shell script by its first line. */
export function grammarOf(path: string, text: string): Grammar | undefined {
  const extension = extname(path).slice(1).toLowerCase();
  if (extension === '' && /^#!.*\b(ba)?sh\b/.test(text)) return 'bash';
  return (Object.keys(EXTENSIONS) as Grammar[]).find((grammar) => EXTENSIONS[grammar].split(' ').includes(extension));
}

let runtime: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<Grammar, Promise<TreeSitter.Parser>>();

async function loadRuntime(): Promise<typeof TreeSitter> {
  // V8 would otherwise recompile each grammar in the background, which holds up the exit by a second or more.
  setFlagsFromString('--liftoff-only');
  const library: typeof TreeSitter = createRequire(import.meta.url)(asset('grammars', 'tree-sitter.cjs'));
  await library.Parser.init({ locateFile: (name: string) => asset('grammars', name) });
  return library;
}

async function loadParser(grammar: Grammar): Promise<TreeSitter.Parser> {
  runtime ??= loadRuntime();
  const { Language, Parser } = await runtime;
  return new Parser().setLanguage(await Language.load(asset('grammars', `tree-sitter-${grammar}.wasm`)));
}

/** Parses `text`, errors and all, and lends the tree to `use`. Null if the tree is too large, too wide or too deep. */
export async function withTree<T>(grammar: Grammar, text: string, use: (root: SyntaxNode) => T): Promise<T | null> {
  if (text.length > MAX_PARSED_CHARACTERS) return null;
  const loading = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, loading);
  const parser = await loading;
  let reports = 0;
  const shouldCancel = (): boolean => ++reports > MAX_PROGRESS_REPORTS;
  const tree = parser.parse(text, null, { progressCallback: shouldCancel });
  if (!tree) {
    // Otherwise the next parse would take up where this one was cancelled.
    parser.reset();
    return null;
  }
  try {
    return use(tree.rootNode);
  } catch (error) {
    // From `childrenOf`, or from a stack that has overflowed.
    if (error instanceof RangeError) return null;
    throw error;
  } finally {
    tree.delete();
  }
}

/** Not `node.children`, which caches its answer: after one walk the root would hold an object for every node. */
export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const { childCount } = node;
  if (childCount === 0) return [];
  if (childCount > MAX_CHILDREN) throw new RangeError('the syntax tree is too wide');
  const children: SyntaxNode[] = [];
  const cursor = node.walk();
  for (let hasChild = cursor.gotoFirstChild(); hasChild; hasChild = cursor.gotoNextSibling()) {
    children.push(cursor.currentNode);
  }
  cursor.delete();
  return children;
}

export const isComment = ({ type }: SyntaxNode): boolean => type.endsWith('comment');
