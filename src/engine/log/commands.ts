import * as z from 'zod';
import { oneLine } from '../text/clean.ts';
import { exact } from './masking.ts';

/** A task's key. A command that arrives late must not act on whichever task has started since. */
const task = exact;

export const MAX_MESSAGE_CHARACTERS = 10_000;
const message = z.string().max(MAX_MESSAGE_CHARACTERS);

export const MAX_COMMENTS_CHARACTERS = 100_000;

/** What a task has taken up of a pull request, by the ids of its comments, in their order, and of its failed checks. */
export const feedbackSchema = z.object({ comments: z.array(exact), checks: z.array(exact) });
export type FeedbackIds = z.infer<typeof feedbackSchema>;

/** What a person can tell a run, by a key on the dashboard or by a command. */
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
  /** `session` names the question by the files of the session that asked it, so that no later one is answered unseen. The task is null while a plan is written. */
  z.object({ type: z.literal('answer'), task: task.nullable(), session: exact, text: message }),
  /** With no task, it is for every later session. */
  z.object({ type: z.literal('hint'), task: task.nullable(), text: message }),
  z.object({ type: z.literal('add'), text: message }),
  /** Adds one task that holds the comments in `text`. */
  z.object({
    type: z.literal('revise'),
    text: z.string().max(MAX_COMMENTS_CHARACTERS),
    from: feedbackSchema.optional(),
  }),
  /** Reopens a finished task and leaves its work in place. `text` says why, and may be empty. */
  z.object({ type: z.literal('redo'), task, text: message }),
  /** Takes a finished task's work back and reopens it. */
  z.object({ type: z.literal('undo'), task, text: message }),
]);
export type Command = z.infer<typeof commandSchema>;
export type CommandOf<Type extends Command['type']> = Extract<Command, { type: Type }>;

/** It changes files, so it waits until no agent is at work. */
export type Reopening = CommandOf<'redo' | 'undo'>;

export type Addition = CommandOf<'add' | 'revise'>;

/**
 * `terminal` is a person's dashboard, and `shell` a command that they typed. A `stranger` is a client that is not known
 * to be a person's, and any process can write to the `inbox`. An `offline` command was given while no runner was at work.
 */
export const commandSourceSchema = z.enum(['terminal', 'shell', 'stranger', 'inbox', 'offline']);
export type CommandSource = z.infer<typeof commandSourceSchema>;

export interface CommandOutcome {
  /** Null if the command was accepted. */
  refusal: string | null;
}

/** A sender may put one beside its command, and finds it again in the log with the outcome. */
export const receiptSchema = z.object({ receipt: z.string().max(100) });

/** Why a launch refuses what it finds in the inbox when it starts. */
export const NO_RUNNER_AT_THE_TIME = 'no runner was working at the time';

const COMMAND_NAMES: Record<Command['type'], string> = {
  stop: 'Stop',
  pause: 'Pause',
  resume: 'Resume',
  skip: 'Skip',
  retryNow: 'Retry now',
  accept: 'Accept',
  acceptEdits: 'Accepting the edit',
  restoreChecklist: 'Putting the checklist back',
  answer: 'The answer',
  hint: 'The hint',
  add: 'The new task',
  revise: 'The revision',
  redo: 'The redo',
  undo: 'The undo',
};

/** `command` is null for a file in the inbox that holds none. */
export function describeRejection({ command, reason }: { command: Command | null; reason: string }): string {
  const what = command ? COMMAND_NAMES[command.type] : 'A file in the inbox';
  return `${what} was refused: ${oneLine(reason, 500).replace(/\.$/, '')}.`;
}
