// What a task that a model wrote may hold when no person reads it before it runs.

import { posix } from 'node:path';
import { type ChecklistItem, verifyCommandsOf } from '../checklist/model.ts';
import type { Permission } from '../config/task-options.ts';
import { oneLine } from '../text/clean.ts';
import type { Check } from '../verify/checks.ts';
import { makeRulesOf, withPackageScripts } from '../verify/scripts.ts';

export const UNATTENDED_PERMISSIONS: Permission[] = ['docs', 'no-change', 'failing-tests'];

/** What the project is known to run. */
export interface OwnScripts {
  /** The commands of its checks. */
  checks: string[];
  /** Null if the project has no such file. */
  read(path: string): string | null;
}

export const ownScripts = (checks: Check[], read: OwnScripts['read']): OwnScripts => ({
  checks: checks.flatMap(({ command, folder }) => (folder === '' ? command : [])),
  read,
});

// Nothing that a shell would act on, and no flag that could load other code.
const PATH = String.raw`(?!-)[\w@./-]+`;
const PACKAGE_SCRIPT = new RegExp(String.raw`^((?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+))(?:(?: --)?(?: ${PATH})+)?$`);
/** A bare word could be another goal of the same tool, such as `install`. */
const ONLY_PATHS = new RegExp(String.raw`^(?: (?=\S*[./])${PATH})+$`);
const MAKE_TARGET = /^make \w[\w-]*$/;
const SCRIPT_FILE = new RegExp(String.raw`^(?:(?:sh|bash|node|python3?) |\./)(${PATH})$`);
/** The runner makes these its checks as soon as a project has them, so a plan may name them before. */
const USUAL_SCRIPTS = ['test', 'build', 'lint', 'typecheck'];

/** A sentence for each thing in these tasks that needs a person's approval. */
export function beyondLimits(tasks: ChecklistItem[], scripts: OwnScripts): string[] {
  return tasks.flatMap((task) => {
    const { allow, model } = task.options;
    const commands = verifyCommandsOf(task).filter((command) => !isOwnScript(command.trim(), scripts));
    const permissions = allow.filter((permission) => !UNATTENDED_PERMISSIONS.includes(permission));
    const offences = [
      ...commands.map(
        (command) => `has the verify command "${oneLine(command)}", which is not one of the project's own scripts`,
      ),
      ...permissions.map((permission) => `has the permission ${permission}, which only a person may give`),
      ...(model === undefined ? [] : ['names a model, which only a person may choose']),
    ];
    return offences.map((offence) => `Task ${task.id} ${offence}.`);
  });
}

function isOwnScript(command: string, { checks, read }: OwnScripts): boolean {
  if (checks.includes(command)) return true;
  const leavesProject = command.split(' ').some((word) => posix.isAbsolute(word) || word.split('/').includes('..'));
  if (leavesProject) return false;
  if (checks.some((check) => command.startsWith(check) && ONLY_PATHS.test(command.slice(check.length)))) return true;
  const [, call, script = ''] = PACKAGE_SCRIPT.exec(command) ?? [];
  if (call !== undefined) {
    // Without `run`, a name such as `publish` is the package manager's own command.
    const isRunAsScript = call.includes(' run ') || USUAL_SCRIPTS.includes(script);
    return (
      isRunAsScript && (USUAL_SCRIPTS.includes(script) || withPackageScripts(call, read('package.json') ?? '') !== null)
    );
  }
  if (MAKE_TARGET.test(command)) return makeRulesOf(command, read('Makefile') ?? '') !== null;
  const file = SCRIPT_FILE.exec(command)?.[1];
  return file !== undefined && read(file) !== null;
}
