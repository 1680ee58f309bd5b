import type { Flag } from '../log/evidence.ts';
import { listSome } from '../text/format.ts';
import { anyOf, countMatches } from '../text/patterns.ts';
import type { Change, Texts } from './changes.ts';
import { narrowedScripts } from './check-scripts.ts';
import type { Check } from './checks.ts';
import { isSourceFile } from './file-kinds.ts';
import { findLoosening, isCheckConfig } from './loosened-config.ts';

/** A comment or an attribute that takes a whole file away from a compiler or a linter. */
export const FILE_WIDE_IGNORE = anyOf(
  /^\s*(?:\/\/|\/\*+)\s*(?:@ts-nocheck|biome-ignore-all|deno-lint-ignore-file|(?:es|ox|style)lint-disable(?!-))/gm,
  /^#\s*(?:type:\s*ignore|mypy:\s*(?:ignore-errors|disable-error-code)|(?:ruff|flake8):\s*noqa|pylint:\s*skip-file)/,
  /^#!\[(?:allow\(|cfg\((?:any\(\)|false))|^\/\/(?:go:build| \+build) (?:ignore|never)\b/,
  /^#pragma warning disable\s*$|^# rubocop:disable all/,
);

export interface WeakeningInput {
  changes: Change[];
  texts: Texts;
  checks: { before: Check[]; after: Check[] };
  /** Changed files that the build or a linter runs. */
  changedScripts: string[];
}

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
