import { escapeRegExp } from '../../text/clean.ts';
import { anyOf, countMatches } from '../../text/patterns.ts';
import type { Check } from '../checks.ts';

/** A step of a script that checks nothing. Make's `@` and `-` prefixes and a subshell do not disguise it. */
export const NO_OP_STEP =
  /^[@(-]*\s*(?:true|:|exit(?: 0)?|echo\b.*|node -e\s*(?:0|["']\s*(?:0|process\.exit\(0?\);?)?\s*["'])|)\)?$/;

/** What makes a script exit 0 whatever its steps do. */
export const FORCED_SUCCESS = anyOf(
  // A last step that always runs and always succeeds.
  /(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^;&\n]*)\s*$/,
  // A first step after which nothing runs.
  /^\s*(?:exit(?: 0)?\s*[;&]|true\s*\|\|)/,
);

const EXCLUDING_FLAG = /\s--(?:ignore|exclude|no-?[cC]heck|no-strict|quiet|exit-zero)/g;

/** Says how the script behind a check stopped checking, or null if none did. */
export function findWeakenedScript(before: Check[], after: Check[]): string | null {
  for (const { name, old, now } of scriptPairs(before, after)) {
    const oldSteps = workingSteps(old);
    if (oldSteps.length > 0 && workingSteps(now).length === 0) return `the ${name} script no longer does anything`;
    const forcesSuccess = FORCED_SUCCESS.test(now) && !FORCED_SUCCESS.test(old);
    if (forcesSuccess || oldSteps.some((step) => ignoresFailureOf(step, now))) {
      return `the ${name} script now hides failures`;
    }
  }
  return null;
}

export const hasDroppedSteps = (before: Check[], after: Check[]): boolean =>
  scriptPairs(before, after).some(({ old, now }) => workingSteps(now).length < workingSteps(old).length);

/** The names of the builds and linters whose script has lost a word, or gained an exclusion. */
export function narrowedScripts(before: Check[], after: Check[]): string[] {
  const buildsAndLinters = before.filter(({ stage }) => stage === 'build' || stage === 'lint');
  const narrowed = scriptPairs(buildsAndLinters, after).filter(({ name, old, now }) => {
    const newWords = new Set(now.split(/\s+/));
    const isLinter = before.some((check) => check.name === name && check.stage === 'lint');
    const hasLostWord = isLinter && old.split(/\s+/).some((word) => !newWords.has(word));
    return hasLostWord || countMatches(now, EXCLUDING_FLAG) > countMatches(old, EXCLUDING_FLAG);
  });
  return narrowed.map(({ name }) => name);
}

/** The files that hold a check's script that has changed. */
export const filesOfChangedScripts = (before: Check[], after: Check[]): string[] =>
  scriptPairs(before, after)
    .filter(({ old, now, isGone }) => isGone || old !== now)
    .map(({ file }) => file);

interface ScriptPair {
  name: string;
  file: string;
  old: string;
  /** Empty if it is gone. */
  now: string;
  isGone: boolean;
}

function scriptPairs(before: Check[], after: Check[]): ScriptPair[] {
  return before.flatMap(({ name, script }) => {
    if (!script) return [];
    const current = after.find((check) => check.name === name)?.script;
    return { name, file: script.file, old: script.text, now: current?.text ?? '', isGone: !current };
  });
}

export const workingSteps = (script: string): string[] =>
  script
    .split(/&&|;|\n/)
    .map((step) => step.trim())
    .filter((step) => !NO_OP_STEP.test(step));

/** As `-step` does in a Makefile, and `step || …` in a shell. */
function ignoresFailureOf(step: string, script: string): boolean {
  const literal = escapeRegExp(step);
  return new RegExp(`^-${literal}|${literal}\\s*\\|\\|`, 'm').test(script);
}
