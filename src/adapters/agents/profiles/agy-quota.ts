import * as z from 'zod';
import type { AgentModel } from '../profile.ts';

const GEMINI = 'gemini';
const THIRD_PARTY = '3p';

/** A guess, for when `/usage` has not been asked: each Gemini family other than Flash and Pro has a quota of its own. */
export function quotaGroup(model: string): string {
  if (!model.startsWith(GEMINI)) return THIRD_PARTY;
  const family = /^gemini-(?:[\d.]+-)*([a-z]+)/.exec(model)?.[1] ?? 'flash';
  return family === 'flash' || family === 'pro' ? GEMINI : `${GEMINI}-${family}`;
}

/** A bucket's id is its group's name and its window, as in `gemini-carbon-weekly`. */
const groupNameOf = (bucketId: string): string => bucketId.replace(/-[^-]+$/, '');

/** Of the groups whose every word is in the model's id, the one with the most words. */
function groupFor(model: string, names: string[]): string {
  const words = model.split('-');
  const fitting = names.filter((name) => name.split('-').every((word) => words.includes(word)));
  const usual = model.startsWith(GEMINI) ? GEMINI : THIRD_PARTY;
  return fitting.sort((one, other) => other.length - one.length)[0] ?? usual;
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
  const groups = (usage?.groups ?? []).map(({ buckets }) => ({
    buckets,
    names: buckets.map(({ id }) => groupNameOf(id)),
  }));
  const allNames = groups.flatMap(({ names }) => names);
  return models.map((model) => {
    if (model === null) return null;
    const name = groupFor(model, allNames);
    const resets = groups
      .filter(({ names }) => names.includes(name))
      .flatMap(({ buckets }) => buckets)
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
