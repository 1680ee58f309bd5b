import { suggest } from '../../engine/config/problems.ts';
import { UserError } from '../../engine/errors.ts';
import type { AgentModel } from './profile.ts';

/** By id or display name, in any letter case; or by a base name that has only one effort. */
export function resolveModel(wanted: string, models: AgentModel[]): AgentModel {
  const exact = models.find((model) => isNameOf(wanted, model));
  if (exact) return exact;
  const efforts = models.filter((model) => modelKey(baseName(model)) === modelKey(wanted));
  if (efforts.length > 1) {
    const choices = efforts.map(({ id }) => id).join(', ');
    throw new UserError(`The model "${wanted}" needs an effort. Choose one of: ${choices}`);
  }
  if (efforts[0]) return efforts[0];
  const ids = models.map(({ id }) => id);
  throw new UserError(`The agent offers no model "${wanted}".${suggest(wanted, ids)} Choose one of: ${ids.join(', ')}`);
}

export const isNameOf = (name: string, { id, label }: AgentModel): boolean =>
  modelKey(name) === modelKey(id) || modelKey(name) === modelKey(label);

/** The display name, less a suffix in brackets such as "(High)". */
export const baseName = ({ label }: AgentModel): string => label.replace(/\(.*\)$/, '');

/** Letters and digits only, so that `Name 3.8 (High)`, `Name 3.8 · high` and `name-3.8-high` all agree. */
export const modelKey = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
