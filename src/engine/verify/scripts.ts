// What a command really runs: the scripts of a package.json, and the recipes of a Makefile.

import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import { escapeRegExp } from '../text/clean.ts';
import { isTestFile } from './file-kinds.ts';
import type { BaseFiles } from './ports.ts';

/** Scripts may call each other in a circle. */
const MAX_SCRIPT_DEPTH = 8;
const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)/g;
const RUNS_TARGET = /(?:\bmake|\$\(MAKE\)) (?:-s )?([\w-]+)/g;

/** `command` with each script that it calls written out. Null if it calls none. */
export function withPackageScripts(command: string, manifest: string): string | null {
  const scripts: Record<string, unknown> = parse(manifest)?.scripts ?? {};
  const expand = (text: string, depth: number): string =>
    text.replace(RUNS_SCRIPT, (whole, name: string) => {
      // `bun test` is bun's own runner, not the script.
      if (!Object.hasOwn(scripts, name) || depth > MAX_SCRIPT_DEPTH || whole === 'bun test') return whole;
      const steps = [`pre${name}`, name, `post${name}`].filter((step) => step in scripts);
      return steps.map((step) => expand(String(scripts[step]), depth + 1)).join(' && ');
    });
  const text = expand(command, 0);
  return text === command ? null : text;
}

/** The rules of the targets that `command` makes, and of those that they need. Null if it makes none. */
export function makeRulesOf(command: string, makefile: string): string | null {
  const targetsIn = (text: string): string[] => [...text.matchAll(RUNS_TARGET)].map(([, target = '']) => target);
  const targets = new Set(targetsIn(command));
  const rules: string[] = [];
  for (const target of targets) {
    const rule = ruleOf(makefile, target);
    if (rule === null) continue;
    rules.push(rule.trim());
    const [prerequisites = ''] = rule.split('\n');
    for (const other of [...prerequisites.split(/\s+/).filter(Boolean), ...targetsIn(rule)]) targets.add(other);
  }
  return rules.length > 0 ? rules.join('\n') : null;
}

/** A target's prerequisites and recipe, a line each, without comments, indentation and `@`. */
function ruleOf(makefile: string, target: string): string | null {
  const rule = new RegExp(`^${escapeRegExp(target)}\\s*:(?!=)(.*(?:\\r?\\n\\t.*)*)`, 'm').exec(makefile)?.[1];
  return rule?.replace(/#.*/g, '').replace(/^[ \t]*@?/gm, '') ?? null;
}

// Which files a shell command runs, and whether such a file checks the product or is the product.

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
