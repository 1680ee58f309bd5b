import * as z from 'zod';
import type { AgentModel } from '../profile.ts';

// Quota groups. The id of each bucket that `/usage` reports starts with its group's name.
const GEMINI = 'gemini';
const ARGON = 'gemini-argon';
const THIRD_PARTY = '3p';

export function quotaGroup(modelOrBucket: string): string {
  if (!modelOrBucket.startsWith('gemini')) return THIRD_PARTY;
  return modelOrBucket.includes('argon') ? ARGON : GEMINI;
}

/** From the output of `agy models`. Null if it holds no list. */
export function readModels(stdout: string): AgentModel[] | null {
  const model = z.object({ id: z.string(), label: z.string() });
  return commandData(stdout, z.object({ models: z.array(model) }))?.models ?? null;
}

/** From the output of `/usage`, for each model: when its quota returns, if it is spent. */
export function readSpent(stdout: string, models: (string | null)[]): (number | null)[] {
  const bucket = z.object({
    id: z.string(),
    remaining_fraction: z.number().default(0),
    reset_time: z.string().default(''),
  });
  const usage = commandData(stdout, z.object({ groups: z.array(z.object({ buckets: z.array(bucket) })) }));
  const buckets = usage?.groups.flatMap((group) => group.buckets) ?? [];
  const bucketsOf = (group: string) => buckets.filter(({ id }) => quotaGroup(id) === group);
  return models.map((model) => {
    if (model === null) return null;
    // On plans with no bucket of its own, Argon draws on Gemini's.
    const drawsOnGemini = quotaGroup(model) === ARGON && bucketsOf(ARGON).length === 0;
    const resets = bucketsOf(drawsOnGemini ? GEMINI : quotaGroup(model))
      .filter((each) => each.remaining_fraction <= 0)
      .map((each) => Date.parse(each.reset_time))
      .filter((time) => time > 0);
    return resets.length > 0 ? Math.max(...resets) : null;
  });
}

function commandData<T>(stdout: string, data: z.ZodType<T>): T | null {
  try {
    return z.object({ command: z.object({ data }) }).parse(JSON.parse(stdout)).command.data as T;
  } catch {
    return null;
  }
}
