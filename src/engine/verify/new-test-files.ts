// Whether a new file on the test side can change what the old tests do.

import { anyOf } from '../text/patterns.ts';
import type { Check } from './checks.ts';

/** Runners that give each test file a process, a worker or a module registry of its own. */
const ISOLATING_RUNNER = /\b(jest|vitest|ava|tap|playwright|react-scripts)\b|\bdeno test\b|\s--test\b/;
const SHARING_RUNNER = /\b(mocha|jasmine|pytest|unittest|rspec)\b|\bbun test\b|--no-isolate|isolation=none/;

const DECLARES_TEST = anyOf(
  /\b(?:it|test|specify|describe)(?:\.\w+)*\s*[(`]|^\s*(?:it|test|specify) ["']/m,
  /\b(?:def|func|function|fn) [tT]est|[@[](?:\w*Test\w*|test|Fact|Theory|[\w:]+::test)\b/,
);

/** Code that acts beyond its own tests when all files share one process. */
const SHARED_EFFECT = anyOf(
  // Hooks outside any suite
  /^(?:before|after)(?:Each|All)?\s*\(|^(?:setup|teardown)\s*\(|\bmochaHooks\b|\bRSpec\.configure\b/m,
  /^func (?:init|TestMain)\(|\bModuleInitializer\b|\bSetUpFixture\b|\bAssemblyInitialize\b/,
  // Replacing a module, or a part of one
  /\bmock\.module\(|\brequire\.cache\b|\bsys\.modules\b|^setattr\(|\brequire\([^)]*\)\.\w+\s*=[^=]/,
  /\b(?:global|globalThis|builtins|prototype)\.\w+\s*=[^=]|^(?:module|class) (?!.*(?:Test|[:({]))\w+\s*$/,
);
const IMPORT_LINE = /^\s*(?:import|from)\b.*|.*\brequire\(.*/gm;
const MEMBER_ASSIGNMENT = /(?<![\w.])(\w+)(?:\.\w+|\[[^\]\n]+\])+\s*=[^=>]/g;

export const isolatesTestFiles = (checks: Check[]): boolean =>
  checks
    .filter(({ stage }) => stage === 'test')
    .map(({ script, command }) => script?.text ?? command)
    .every((command) => ISOLATING_RUNNER.test(command) && !SHARING_RUNNER.test(command));

/** `text` is the source of a new file. One that holds only tests cannot sway the others. */
export function maySwayOldTests(path: string, text: string, areFilesIsolated: boolean): boolean {
  if (/(^|\/)__mocks__\//.test(path)) return true;
  if (text.trim() === '' || areFilesIsolated) return false;
  if (!DECLARES_TEST.test(text) || SHARED_EFFECT.test(text)) return true;
  const imported = new Set((text.match(IMPORT_LINE) ?? []).join(' ').match(/\w+/g));
  return [...text.matchAll(MEMBER_ASSIGNMENT)].some(([, owner = '']) => imported.has(owner));
}
