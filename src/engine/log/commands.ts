import * as z from 'zod';
import { exact } from './masking.ts';

/** A task's key. A command that arrives late must not act on whichever task has started since. */
const task = exact;

/** What a person can tell a run, by a key on the dashboard or through the run's inbox. */
export const commandSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('pause') }),
  z.object({ type: z.literal('resume') }),
  /** Gives up the task's remaining attempts, marks it `[!]` and halts. */
  z.object({ type: z.literal('skip'), task }),
  /** Ends the task's wait at once. */
  z.object({ type: z.literal('retryNow'), task }),
  /** Ticks a halted task although it did not pass. */
  z.object({ type: z.literal('accept'), task }),
  /** `questions` are the edits that the person was shown, so that later ones are not decided unseen. */
  z.object({ type: z.literal('acceptEdits'), questions: z.array(exact) }),
  z.object({ type: z.literal('restoreChecklist'), questions: z.array(exact) }),
]);
export type Command = z.infer<typeof commandSchema>;

/** `terminal` is the one that the run was started in. Any process can write to the `inbox`, an agent too. */
export const commandSourceSchema = z.enum(['terminal', 'inbox']);
export type CommandSource = z.infer<typeof commandSourceSchema>;
