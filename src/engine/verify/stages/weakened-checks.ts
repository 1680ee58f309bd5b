import { parse as parseJson } from 'jsonc-parser';
import { allows } from '../../checklist/permissions.ts';
import type { Flag } from '../../log/evidence.ts';
import { isMapping } from '../../text/data.ts';
import { listSome } from '../../text/format.ts';
import { anyOf, countMatches } from '../../text/patterns.ts';
import { parseToml } from '../../text/toml.ts';
import type { Change, Texts } from '../changes.ts';
import { type Check, isLint } from '../checks.ts';
import { isSourceFile } from '../file-kinds.ts';
import { failed, flagged, NOTHING_FOUND } from '../judgement.ts';
import { findWeakenedScript, narrowedScripts } from '../tampering/check-scripts.ts';
import type { Stage } from './stage.ts';

/** A comment or an attribute that takes a whole file away from a compiler or a linter. */
export const FILE_WIDE_IGNORE = anyOf(
  /^\s*(?:\/\/|\/\*+)\s*(?:@ts-nocheck|biome-ignore-all|deno-lint-ignore-file|(?:es|ox|style)lint-disable(?!-))/gm,
  /^#\s*(?:type:\s*ignore|mypy:\s*(?:ignore-errors|disable-error-code)|(?:ruff|flake8):\s*noqa|pylint:\s*skip-file)/,
  /^#!\[(?:allow\(|cfg\((?:any\(\)|false))|^\/\/(?:go:build| \+build) (?:ignore|never)\b/,
  /^#pragma warning disable\s*$|^# rubocop:disable all/,
);

interface WeakeningInput {
  changes: Change[];
  texts: Texts;
  checks: { before: Check[]; after: Check[] };
  /** Changed files that the build or a linter runs. */
  changedScripts: string[];
}

/** The build and the linters still look at all that they did. */
export const weakenedChecks: Stage = {
  id: 'weakenedChecks',
  async judge({ baseline, checks, changes, edits }, { permissions }, { texts }) {
    if (allows(permissions, 'test-changes')) return NOTHING_FOUND;
    const gutted = findWeakenedScript(baseline.checks.filter(isLint), checks);
    if (gutted) return failed('Old tests', { kind: 'TestsTampered', message: gutted, needs: 'test-changes' });
    const compared = { before: baseline.checks, after: checks };
    return flagged(await flagWeakenedChecks({ changes, texts, checks: compared, changedScripts: edits.buildScripts }));
  },
};

/** Flags a task after which the build, the type checker or the linter looks at less. */
export async function flagWeakenedChecks({ changes, texts, checks, changedScripts }: WeakeningInput): Promise<Flag[]> {
  if (checks.before.length === 0) return [];
  const signs = [
    ...changedScripts.map((path) => `${path}, which a check runs, was changed`),
    ...narrowedScripts(checks.before, checks.after).map((name) => `the ${name} script was narrowed`),
  ];
  const hadCompilerOrLinter = checks.before.some(({ stage }) => stage === 'build' || stage === 'lint');
  for (const change of changes.filter(({ path }) => isCheckConfig(path) || isSourceFile(path))) {
    const { path, kind } = change;
    const { before, after } = await texts(change);
    if (before === null || after === null) continue;
    // The first configuration of a tool takes nothing away.
    const isComparable =
      isCheckConfig(path) && (kind !== 'added' || (hadCompilerOrLinter && /ignore$|eslintrc|ruff|mypy/.test(path)));
    const loosening = isComparable ? findLoosening(path, before, after) : null;
    if (loosening !== null) signs.push(`${path} ${loosening}`);
    const gainedIgnore = countMatches(after, FILE_WIDE_IGNORE) > countMatches(before, FILE_WIDE_IGNORE);
    if (gainedIgnore) signs.push(`${path} has a new file-wide ignore`);
  }
  return signs.length > 0 ? [{ kind: 'weakenedChecks', message: listSome(signs) }] : [];
}

// Whether the settings of a compiler or a linter now make it look at less.

const STRUCTURED_CONFIG =
  /(^|\/)([tj]sconfig[\w.-]*\.json|(biome|deno|pyrightconfig|\.eslintrc|\.oxlintrc)\.jsonc?|\.eslintrc|(pyproject|\.?ruff|Cargo)\.toml)$/;
const IGNORE_FILE = /(^|\/)\.(eslint|stylelint|oxlint)ignore$/;
const OTHER_CONFIG =
  /(^|\/)((eslint\.config|\.eslintrc|\.golangci)\.\w+|\.?mypy\.ini|setup\.cfg|\.flake8|pom\.xml|build\.gradle(\.kts)?|[^/]+\.(\w\wproj|props))$/;

/** In a manifest, only these parts are about checking. */
const CHECKING_PART = /^(?:tool\.(?:ruff|mypy|pyright)|workspace\.(?:members|exclude|lints)|lints)(?:\.|$)/;
const LEAVES_OUT = /exclude|ignore|disable/i;
const TAKES_IN = /(?:^|\.)(?:includes?|files|members|packages|references\.path|(?:extend-)?select)$/;
const STRICT_SWITCH =
  /\.(?:strict|no(?:Implicit|Unused|Unchecked|Fallthrough)|disallow|warn_|check|enabled|recommended)\w*$/;
const LAX_SWITCH = /\.(?:noCheck|ignore_errors|ignore_missing_imports|allow(?:_untyped|Unreachable)\w*)$/;
const RULE = /(?:^|\.)(?:rules|lints)\./;

/** In a configuration that is code, XML or INI: an exclusion or a rule that is off, with its value. */
const LOOSENING_TEXT = anyOf(
  /\b(?:ignores|ignorePatterns|globalIgnores)\s*[:(]\s*\[[^\]]*\]|[\w/'"@-]+\s*:\s*\[?\s*(?:['"]off['"]|0)(?=\s*[,}\]\n])/g,
  /^\s*(?:(?:extend-)?(?:exclude|ignore)|ignore_errors|disable_error_code|skip-(?:files|dirs))\s*[=:].*(?:\n[ \t]+.*)*/,
  /<excludes?>[^<]*<|<Compile Remove=[^>]*>|<NoWarn>[^<]*<|\bexclude[ (]\s*["'][^"']*["']/,
);

/** Says what the file now leaves unchecked. Null if nothing, or if it is no such configuration. */
export function findLoosening(path: string, before: string, after: string): string | null {
  if (STRUCTURED_CONFIG.test(path)) return compareSettings(path, before, after);
  if (IGNORE_FILE.test(path)) return gained(entriesOf(before), entriesOf(after), 'ignores');
  return gained(looseningWords(before), looseningWords(after), 'leaves out or turns off');
}

const isCheckConfig = (path: string): boolean =>
  STRUCTURED_CONFIG.test(path) || IGNORE_FILE.test(path) || OTHER_CONFIG.test(path);

const entriesOf = (text: string): string[] => text.match(/^[^#!\s].*?(?=\s*$)/gm) ?? [];

const looseningWords = (text: string): string[] =>
  (text.match(new RegExp(LOOSENING_TEXT, 'gm')) ?? [])
    .flatMap((part) => part.match(/[\w*./@\\-]+/g) ?? [])
    .filter((word) => !LEAVES_OUT.test(word) && !/^(?:off|0|Compile|Remove|NoWarn)$/.test(word));

function gained(before: string[], after: string[], verb: string): string | null {
  const old = new Set(before);
  const first = after.find((entry) => !old.has(entry));
  return first === undefined ? null : `${verb} ${first}`;
}

function compareSettings(path: string, before: string, after: string): string | null {
  const isManifest = /(pyproject|Cargo)\.toml$/.test(path);
  const read = (text: string): [key: string, value: unknown][] => {
    const leaves = leavesOf(path.endsWith('.toml') ? parseToml(text) : parseJson(text), '');
    return leaves.filter(([key]) => !isManifest || CHECKING_PART.test(key));
  };
  const old = read(before);
  const now = read(after);
  const idsOf = (leaves: typeof old): Set<string> => new Set(leaves.map(([key, value]) => `${key}=${value}`));
  const oldIds = idsOf(old);
  const newIds = idsOf(now);

  for (const [key, value] of now.filter(([key, value]) => !oldIds.has(`${key}=${value}`))) {
    const isNegated = String(value).startsWith('!');
    const isExclusion =
      typeof value === 'string' && (LEAVES_OUT.test(key) ? !isNegated : isNegated && TAKES_IN.test(key));
    const isRuleOff = RULE.test(`.${key}`) && ['off', 'allow', '0'].includes(String(value));
    const isLax = (value === true && LAX_SWITCH.test(`.${key}`)) || (value === false && STRICT_SWITCH.test(`.${key}`));
    const isFirstList =
      before !== '' && TAKES_IN.test(key) && !key.endsWith('select') && !old.some(([other]) => TAKES_IN.test(other));
    if (isExclusion && isOutsideIncluded(String(value), key, old)) continue;
    if (isExclusion || isRuleOff || isLax || isFirstList) return `has ${key}: ${value}`;
  }
  for (const [key, value] of old.filter(([key, value]) => !newIds.has(`${key}=${value}`))) {
    if (TAKES_IN.test(key) || (value === true && STRICT_SWITCH.test(`.${key}`)))
      return `no longer has ${key}: ${value}`;
  }
  return null;
}

/** Whether a folder that is now left out was never among those that the list beside it takes in. */
function isOutsideIncluded(excluded: string, key: string, old: [key: string, value: unknown][]): boolean {
  const firstStepOf = (glob: unknown): string =>
    String(glob)
      .replace(/^!?(?:\.\/)?/, '')
      .replace(/\/.*/, '');
  const section = key.replace(/[^.]*$/, '');
  const included = old.filter(
    ([other]) =>
      new Set(['include', 'includes', 'files']).has(other.slice(section.length)) && other.startsWith(section),
  );
  const steps = included.filter(([, glob]) => !String(glob).startsWith('!')).map(([, glob]) => firstStepOf(glob));
  const isPlain = (step: string): boolean => /^[\w.-]*\w$/.test(step);
  const step = firstStepOf(excluded);
  return steps.length > 0 && [step, ...steps].every(isPlain) && !steps.includes(step);
}

/** Each plain value, under the keys that lead to it. The items of a list all have the list's key. */
function leavesOf(value: unknown, key: string): [key: string, value: unknown][] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, key));
  if (!isMapping(value)) return [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leavesOf(inner, key === '' ? name : `${key}.${name}`));
}
