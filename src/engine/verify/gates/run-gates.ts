import { allows, type Permissions } from '../../checklist/permissions.ts';
import type { Flag } from '../../log/evidence.ts';
import { listSome } from '../../text/format.ts';
import { pathsOf } from '../changes.ts';
import { failed, type Judgement, passed } from '../judgement.ts';
import { holdsCredentials } from '../protected.ts';
import { auth, lockfile, migration, payment } from './by-path.ts';
import { forbiddenPath } from './forbidden-path.ts';
import type { Gate, GateInput } from './gate.ts';
import { largeDiff } from './large-diff.ts';
import { newDependency } from './new-dependency.ts';
import type { SecretFindings } from './secrets.ts';

const GATES: Gate[] = [forbiddenPath, newDependency, lockfile, migration, largeDiff, auth, payment];

/** Runs every gate. Whether one that objects blocks the task or only flags it is a setting. */
export async function runGates(
  input: GateInput,
  secrets: SecretFindings,
  permissions: Permissions,
): Promise<Judgement> {
  const blocking: string[] = [];
  const flags: Flag[] = [];
  let needs: string | undefined;
  const isOn = (name: Gate['name']): boolean => input.settings[name] !== 'off' && !allows(permissions, name);

  if (secrets.blocking.length > 0) blocking.push(`secrets: ${listSome(secrets.blocking)}`);
  if (secrets.doubtful.length > 0) flags.push({ kind: 'secrets', message: listSome(secrets.doubtful) });
  for (const { name, find } of GATES) {
    const message = isOn(name) ? await find(input) : null;
    if (message === null) continue;
    if (input.settings[name] === 'block') {
      const note = name === 'forbiddenPath' ? ' (it was put back)' : '';
      blocking.push(`${name}: ${message}${note}`);
      needs ??= name;
    } else flags.push({ kind: name, message });
  }
  const created = input.changes.filter(({ kind, path }) => kind === 'added' && holdsCredentials(path));
  if (created.length > 0 && isOn('forbiddenPath')) {
    flags.push({ kind: 'forbiddenPath', message: `created ${listSome(pathsOf(created))}` });
  }
  if (blocking.length === 0) return passed('Gates', 'none blocks', flags);
  return failed('Gates', { kind: 'RiskGate', message: blocking.join('; '), needs }, flags);
}
