import type { AgentModel } from '../profile.ts';

/** The strongest family first. Sonnet shares its quota with Opus, so it would add nothing. */
const FAMILIES = [/opus/i, /gemini.*pro/i, /gemini.*flash(?!.lite)/i];
const SONNET = /sonnet/i;
const FULL_EFFORT = /\b(high|thinking)\b/i;

/** The newest model of each other family, at full effort: first the families below that of `first`, then those above. */
export function rankFallbacks(models: AgentModel[], first: string | null): string[] {
  const newestFirst = models
    .filter(({ id, label }) => FULL_EFFORT.test(`${id} ${label}`))
    .map(({ id }) => id)
    .sort((one, other) => versionOf(other).localeCompare(versionOf(one), 'en', { numeric: true }));
  const own = SONNET.test(first ?? '') ? 0 : FAMILIES.findIndex((family) => family.test(first ?? ''));
  const families = [...FAMILIES.slice(own + 1), ...FAMILIES.slice(0, Math.max(0, own))];
  return families.flatMap((family) => newestFirst.find((id) => family.test(id)) ?? []);
}

const versionOf = (id: string): string => id.match(/\d+/g)?.join('.') ?? '';
