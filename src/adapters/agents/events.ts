// What the readers of the agents' JSON streams share.
import * as z from 'zod';
import type { TokenUsage } from '../../engine/session/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { Feed } from './profile.ts';

const MAX_NAME_CHARACTERS = 40;
const MAX_LINE_CHARACTERS = 200;
const MAX_OUTPUT_CHARACTERS = 2000;
const MAX_OUTPUT_LINES = 4;

/** Agents add, drop and change fields between versions, so one that does not fit is absent and spoils no other. */
export const optional = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

export const text = optional(z.string());
export const number = optional(z.number());
export const toolParameters = optional(z.record(z.string(), z.unknown()));

/** A tool call as a line of the feed: its name, and the parameter that says most about it. */
export function showToolCall(feed: Feed, name = 'tool', parameters: Record<string, unknown> = {}): void {
  const texts = Object.entries(parameters).filter(([, value]) => typeof value === 'string');
  const main = texts.find(([key]) => /command|path|file|pattern|query|url/i.test(key)) ?? texts[0];
  const subject = main ? ` ${oneLine(String(main[1]), MAX_LINE_CHARACTERS)}` : '';
  feed.writeLine(`● ${oneLine(name, MAX_NAME_CHARACTERS)}${subject}`);
}

/** The end of a tool's output, set off so that it is never taken for the agent's own words. */
export function showToolOutput(feed: Feed, output = ''): void {
  const lines = output.slice(-MAX_OUTPUT_CHARACTERS).trim().split(/\r?\n/).slice(-MAX_OUTPUT_LINES);
  for (const line of lines.filter(Boolean)) feed.writeLine(`  │ ${oneLine(line, MAX_LINE_CHARACTERS)}`);
}

/** Null unless the agent gave both counts. */
export const usageOf = (input: number | undefined, output: number | undefined): TokenUsage | null =>
  input === undefined || output === undefined ? null : { input, output };
