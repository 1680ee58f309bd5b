import * as z from 'zod';

/** How a run stood when a person last looked at it. */
export const lastLookSchema = z.object({
  at: z.number(),
  eventCount: z.number(),
  tasksCompleted: z.number(),
  waitedMs: z.number(),
});
export type LastLook = z.infer<typeof lastLookSchema>;
