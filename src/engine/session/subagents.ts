import { plural } from '../text/format.ts';

/** `allowed` is `terminal.subagents`. */
export function withRuleOnSubagents(prompt: string, allowed: number | null): string {
  if (allowed === null) return prompt;
  if (allowed === 0) return `${prompt}\n\nDo not start subagents. Do all of the work yourself.`;
  return `${prompt}\n\nUse at most ${plural(allowed, 'subagent')}, and let none of them start another. Wait for them before you end.`;
}
