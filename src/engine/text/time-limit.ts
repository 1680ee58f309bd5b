import { createContext, Script } from 'node:vm';
import { codeOf, messageOf, UserError } from '../errors.ts';
import { oneLine } from './clean.ts';

// A pattern or a document of a few bytes can keep a matcher or a parser busy for hours, and no timer runs meanwhile.

export const MAX_SECONDS = 2;

const CALL = new Script('action()');
let context: { action?: () => unknown } | undefined;

/** Ends `action` if it takes too long, and throws what `tooSlow` gives. */
export function withinTimeLimit<T>(action: () => T, tooSlow: () => Error, milliseconds = MAX_SECONDS * 1000): T {
  context ??= createContext();
  context.action = action;
  try {
    return CALL.runInContext(context, { timeout: Math.ceil(milliseconds) });
  } catch (error) {
    throw codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooSlow() : error;
  } finally {
    context.action = undefined;
  }
}

/** With no more wildcards than this and no group, a glob is quick on any path. */
const MAX_PLAIN_WILDCARDS = 3;
const MAX_PLAIN_CHARACTERS = 1000;

const isPlainGlob = (glob: string): boolean =>
  glob.length <= MAX_PLAIN_CHARACTERS && !/[({]/.test(glob) && glob.split(/\*+/).length <= MAX_PLAIN_WILDCARDS + 1;

type Matcher = (text: string) => boolean;

/** The matcher that `compile` makes of somebody's globs, with a time limit if it may need one. */
export function limitedGlobs(globs: readonly string[], compile: () => Matcher): Matcher {
  const intricate = globs.filter((glob) => !isPlainGlob(glob));
  return intricate.length === 0 ? compile() : limitedMatcher(intricate.join(' or '), compile);
}

/** It answers each text once, and throws a `UserError` that names `pattern` when it has taken too long in all. */
export function limitedMatcher(pattern: string, compile: () => Matcher): Matcher {
  const refusal = (why: string): UserError =>
    new UserError(`The pattern ${oneLine(pattern, 200)} ${why}. Write a simpler one.`);
  const tooSlow = (): UserError => refusal(`takes over ${MAX_SECONDS} seconds to match`);
  const answers = new Map<string, boolean>();
  let matches: Matcher | undefined;
  let millisecondsLeft = MAX_SECONDS * 1000;
  const match = (text: string): boolean => {
    const start = performance.now();
    try {
      matches ??= compile();
      const isMatch = matches(text);
      millisecondsLeft -= performance.now() - start;
      return isMatch;
    } catch (error) {
      throw refusal(`cannot be used (${oneLine(messageOf(error), 100)})`);
    }
  };
  return (text) => {
    if (millisecondsLeft <= 0) throw tooSlow();
    const answer = answers.get(text) ?? withinTimeLimit(() => match(text), tooSlow, Math.max(millisecondsLeft, 1000));
    answers.set(text, answer);
    return answer;
  };
}
