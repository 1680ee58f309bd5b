import * as z from 'zod';
import type { RunState } from './state.ts';

/** How a run stood when a person last looked at it. */
export const lastLookSchema = z.object({
  at: z.number(),
  eventCount: z.number(),
  tasksCompleted: z.number(),
  waitedMs: z.number(),
});
export type LastLook = z.infer<typeof lastLookSchema>;

export function lookAt({ eventCount, tasksCompleted, waitedMs }: RunState, at: number): LastLook {
  return { at, eventCount, tasksCompleted, waitedMs };
}
