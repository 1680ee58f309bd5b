import { existsSync, realpathSync } from 'node:fs';
import which from 'which';
import { UserError } from '../../engine/errors.ts';
import { relativeInside } from '../../engine/text/paths.ts';
import type { Environment } from '../process/child.ts';
import type { Confinement, ProcessSpec } from '../process/spawn.ts';
import { bubblewrap } from './bubblewrap.ts';
import type { Rule } from './rule.ts';
import { seatbelt } from './seatbelt.ts';

/** What a program, and all that it starts, may do with files. It may read all else, and write nothing else. */
export interface Access {
  /** Files and folders. One that does not exist is passed over. */
  writable: string[];
  /** Exceptions to those. Where paths lie inside each other, the innermost decides. */
  readOnly: string[];
  /** What it cannot even read. */
  hidden: string[];
}

/** `variables` are laid over the program's own. */
export const confinedTo =
  (access: Access, variables: Environment = {}): Confinement =>
  (spec) =>
    inSystemsSandbox({ ...spec, env: { ...spec.env, ...variables, ...WITHOUT_SOCKETS } }, rulesOf(access));

/** These lead to programs that would act outside the sandbox for whoever asks. */
const WITHOUT_SOCKETS = { SSH_AUTH_SOCK: undefined, TMUX: undefined };

function inSystemsSandbox(spec: ProcessSpec, rules: Rule[]): ProcessSpec {
  if (process.platform === 'darwin') return seatbelt(spec, rules);
  if (process.platform !== 'linux')
    throw new UserError('The sandbox needs Linux or macOS. On Windows, run agy-runner inside WSL 2.');
  const program = which.sync('bwrap', { nothrow: true });
  if (program === null)
    throw new UserError(
      'The sandbox needs bubblewrap. Install it with "sudo apt install bubblewrap" or "sudo dnf install bubblewrap".',
    );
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
