import { allows, type Permissions } from '../../checklist/permissions.ts';
import { listSome } from '../../text/format.ts';
import { type Evidence, type Failure, noteFailed, notePassed } from '../evidence.ts';
import { holdsCredentials } from '../protected.ts';
import { auth, lockfile, migration, payment } from './by-path.ts';
import { forbiddenPath } from './forbidden-path.ts';
import type { Gate, GateInput } from './gate.ts';
import { largeDiff } from './large-diff.ts';
import { newDependency } from './new-dependency.ts';
import type { SecretFindings } from './secrets.ts';

const GATES: Gate[] = [forbiddenPath, newDependency, lockfile, migration, largeDiff, auth, payment];

/** Runs every gate, adds flags to `evidence`, and returns the failure if any gate blocks. */
export async function runGates(
  input: GateInput,
  secrets: SecretFindings,
  permissions: Permissions,
  evidence: Evidence,
): Promise<Failure | null> {
  const blocking = secrets.blocking.length > 0 ? [`secrets: ${listSome(secrets.blocking)}`] : [];
  let needs: string | undefined;
  if (secrets.doubtful.length > 0) evidence.flags.push({ kind: 'secrets', message: listSome(secrets.doubtful) });

  for (const { name, find } of GATES) {
    if (input.settings[name] === 'off' || allows(permissions, name)) continue;
    const message = await find(input);
    if (message && input.settings[name] === 'block') {
      blocking.push(`${name}: ${message}${name === 'forbiddenPath' ? ' (it was put back)' : ''}`);
      needs ??= name;
    } else if (message) evidence.flags.push({ kind: name, message });
  }
  const created = input.changes.filter(({ kind, path }) => kind === 'added' && holdsCredentials(path));
  if (created.length > 0 && input.settings.forbiddenPath !== 'off' && !allows(permissions, 'forbiddenPath')) {
    evidence.flags.push({ kind: 'forbiddenPath', message: `created ${listSome(created.map(({ path }) => path))}` });
  }
  if (blocking.length > 0)
    return noteFailed(evidence, 'Gates', { kind: 'RiskGate', message: blocking.join('; '), needs });
  notePassed(evidence, 'Gates', 'none blocks');
  return null;
}
