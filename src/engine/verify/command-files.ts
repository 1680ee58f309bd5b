// Which files a shell command runs, and whether such a file checks the product or is the product.

import { posix } from 'node:path';
import { isTestFile } from './file-kinds.ts';
import type { BaseFiles } from './ports.ts';

const INTERPRETER =
  /(^|[\\/])(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|php|perl|lua|(ba|z|da)?sh|pwsh|source|\.)(\.exe)?$/;
const LOADING_FLAG = /^(-r|--require|--import|--loader|-c|--config|-m)$/;
/** Words that stand before the program of a step without being it. */
const PREFIX = /^(\w+=.*|env|exec|time|npx|cross-env|[@-])$/;

const CHECKING_FOLDER = /(^|\/)(scripts?|tools?|ci|hack|checks?|\.github)\//;
const CHECKING_NAME = /(^|[_.-])(check|verify|test|smoke|e2e|lint|build|accept)(s|ance)?([_.-]|$)/i;
const PRODUCT_FOLDER = /(^|\/)(src|lib|bin|app|cmd|pkg)\//;
const ENTRY_POINT = /^(index|main|cli|app|server|manage|__main__)\./;

export const looksLikeCheck = (path: string): boolean =>
  isTestFile(path) || CHECKING_FOLDER.test(path) || CHECKING_NAME.test(posix.basename(path));

/** A command such as `node src/cli.js --help` runs the product itself, which a task is meant to change. */
export const looksLikeProduct = (path: string): boolean =>
  !looksLikeCheck(path) && (PRODUCT_FOLDER.test(path) || ENTRY_POINT.test(posix.basename(path)));

/** The paths that `command` may start or load, when it is run in `folder`. Most of them are no files. */
export function pathsRunBy(command: string, folder: string): string[] {
  const paths: string[] = [];
  let workingFolder = folder;
  for (const step of command.split(/&&|\|\||[;|&\n()]/)) {
    const words = step.split(/[\s"']+|(?<=\s--[\w-]+)=/).filter((word) => word !== '' && !PREFIX.test(word));
    if (words[0] === 'cd') workingFolder = posix.join(workingFolder, words[1] ?? '');
    else paths.push(...wordsRun(words).map((word) => posix.join(workingFolder, word.replaceAll('\\', '/'))));
  }
  return paths;
}

function wordsRun(words: string[]): string[] {
  const run = words.slice(0, 1);
  let isScriptDue = false;
  for (const [index, word] of words.entries()) {
    const previous = words[index - 1] ?? '';
    if (previous === '-m') run.push(`${word.replaceAll('.', '/')}.py`);
    if (LOADING_FLAG.test(previous) || isTestFile(word)) run.push(word);
    else if (INTERPRETER.test(word)) isScriptDue = true;
    else if (isScriptDue && !word.startsWith('-') && word !== 'run') {
      run.push(word, `${word}.js`);
      isScriptDue = false;
    }
  }
  return run;
}

/** Those of `changed` that one of the `started` files is, or calls by name. */
export async function scriptsAmong(changed: string[], started: string[], base: BaseFiles): Promise<Set<string>> {
  const isStarted = new Set(started);
  const scripts = new Set(changed.filter((path) => isStarted.has(path)));
  const mayBeCalled = changed.filter((path) => !scripts.has(path) && !isTestFile(path) && looksLikeCheck(path));
  if (mayBeCalled.length === 0) return scripts;
  for (const caller of [...isStarted].filter((path) => !isTestFile(path) && looksLikeCheck(path))) {
    const words = new Set((await base.read(caller))?.match(/[\w-]+/g));
    for (const path of mayBeCalled) if (words.has(posix.parse(path).name)) scripts.add(path);
  }
  return scripts;
}
