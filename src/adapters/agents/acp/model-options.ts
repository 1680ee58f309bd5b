import type { SessionConfigOption, SessionConfigSelectOption } from '@agentclientprotocol/sdk';
import { modelKey } from '../models.ts';

type Select = Extract<SessionConfigOption, { type: 'select' }>;

/** An agent may give an option no category, and call it so. */
export const optionOf = (options: SessionConfigOption[] | null | undefined, category: string): Select | undefined =>
  options?.find((option): option is Select => option.type === 'select' && (option.category ?? option.id) === category);

function entriesOf(option: SessionConfigOption): SessionConfigSelectOption[] {
  return option.type === 'select' ? option.options.flatMap((entry) => ('group' in entry ? entry.options : entry)) : [];
}

export const choicesOf = (option: SessionConfigOption): string[] => entriesOf(option).map(({ value }) => value);

/** By value or by name, in any letter case. */
export function findChoice(option: SessionConfigOption, wanted: string): string | null {
  const isWanted = (text: string): boolean => modelKey(text) === modelKey(wanted);
  return entriesOf(option).find(({ value, name }) => isWanted(value) || isWanted(name))?.value ?? null;
}
