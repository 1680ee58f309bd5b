import { existsSync, realpathSync } from 'node:fs';
import which from 'which';
import { UserError } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { Confinement, ProcessSpec } from '../process/spawn.ts';
import type { Access, Rule } from './access.ts';
import { bubblewrap, HOW_TO_GET_BUBBLEWRAP } from './bubblewrap.ts';
import { seatbelt } from './seatbelt.ts';

export const confinedTo =
  (access: Access): Confinement =>
  (spec) =>
    inSystemsSandbox(spec, rulesOf(access));

function inSystemsSandbox(spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  if (process.platform === 'darwin') return seatbelt(spec, rules);
  if (process.platform !== 'linux')
    throw new UserError('The sandbox needs Linux or macOS. On Windows, run agy-runner inside WSL 2.');
  const program = which.sync('bwrap', { nothrow: true });
  if (program === null) throw new UserError(`The sandbox needs bubblewrap. ${HOW_TO_GET_BUBBLEWRAP}`);
  return bubblewrap(program, spec, rules);
}

/** A later rule overrides an earlier one. So the outermost come first, and of two for one path the stricter is last. */
function rulesOf(paths: Access): Rule[] {
  const kinds = ['writable', 'readOnly', 'hidden'] as const;
  const rules = kinds
    .flatMap((access) => paths[access].filter(existsSync).map((path) => ({ path: realpathSync(path), access })))
    .sort((one, other) => one.path.length - other.path.length);
  // What lies in a hidden folder is hidden already.
  const isCovered = (rule: Rule): boolean =>
    rules.findLast((outer) => outer !== rule && relativeInside(outer.path, rule.path))?.access === 'hidden';
  return rules.filter((rule) => rule.access !== 'hidden' || !isCovered(rule));
}
