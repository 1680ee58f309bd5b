// What a runner and its clients say to each other: one JSON object a line. The client speaks first.

import type { Socket } from 'node:net';
import * as z from 'zod';
import { version } from '../../../package.json';
import { commandSchema, receiptSchema } from '../../engine/log/commands.ts';
import { FORMAT_VERSION, runEventSchema } from '../../engine/log/events.ts';
import { LineSplitter, parseJson } from '../process/lines.ts';

/** `hello` and `refused` must stay as they are in every release, so that any two can tell that they differ. */
export const PROTOCOL_VERSION = `${version}, format ${FORMAT_VERSION}`;

/** A pane is sent in pages of this many rows. */
export const PAGE_ROWS = 50;
export const MAX_WATCHED_PAGES = 40;
/** The longest message is a revision, or the rows of those pages. */
const MAX_CLIENT_CHARACTERS = 1_000_000;
const MAX_RUNNER_CHARACTERS = 50_000_000;

/** A `dashboard` gets events and panes, a `follower` gets events, and a `command` only sends one. */
const roleSchema = z.enum(['dashboard', 'follower', 'command']);
export type ClientRole = z.infer<typeof roleSchema>;

const pageSchema = z.object({ file: z.string(), page: z.int().nonnegative() });
export type Page = z.infer<typeof pageSchema>;

const clientMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('hello'), version: z.string() }),
  /** The process `pid` holds the file of the greeting open, or else it started the runner and has its `token`. */
  z.object({ type: z.literal('introduce'), role: roleSchema, pid: z.int().positive(), token: z.string().optional() }),
  /** The pages that are on screen. Their panes' last pages come too. */
  z.object({ type: z.literal('watch'), pages: z.array(pageSchema).max(MAX_WATCHED_PAGES) }),
  z.object({ type: z.literal('command'), command: commandSchema, receipt: receiptSchema.shape.receipt }),
  z.object({ type: z.literal('keys'), file: z.string(), keys: z.string() }),
  z.object({ type: z.literal('hold'), file: z.string(), isHeld: z.boolean() }),
  /** As Ctrl+C: it stops the run, and the second time kills the agent at once. */
  z.object({ type: z.literal('interrupt') }),
]);
export type ClientMessage = z.infer<typeof clientMessageSchema>;

const outputSchema = z.object({
  file: z.string(),
  bytes: z.number(),
  lastOutputAt: z.number(),
  length: z.number(),
  takesKeys: z.boolean(),
});
export type OutputHeading = z.infer<typeof outputSchema>;

const runnerMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('refused'), reason: z.string() }),
  /** By opening a new file of this path, the client shows which process it is. Null where that cannot be seen. */
  z.object({ type: z.literal('greeting'), fileToOpen: z.string().nullable() }),
  /** `objection` says why it may only watch. */
  z.object({ type: z.literal('welcome'), objection: z.string().nullable() }),
  /** The run that is worked on from now on. The events after the first `eventCount` are news. */
  z.object({ type: z.literal('run'), runId: z.string(), eventCount: z.number() }),
  /** `number` counts from 1. A client that was too slow for some finds them in the log. */
  z.object({ type: z.literal('event'), number: z.number(), event: runEventSchema }),
  /** All live outputs, and those of the watched pages that have changed. */
  z.object({
    type: z.literal('outputs'),
    outputs: z.array(outputSchema),
    pages: z.array(pageSchema.extend({ rows: z.array(z.string()) })),
  }),
  /** Null while the launch is starting or ending, when it takes no command. */
  z.object({
    type: z.literal('outcome'),
    receipt: z.string(),
    outcome: z.object({ refusal: z.string().nullable() }).nullable(),
  }),
  z.object({ type: z.literal('exit'), code: z.number() }),
]);
export type RunnerMessage = z.infer<typeof runnerMessageSchema>;

export function sendOn(socket: Socket, message: ClientMessage | RunnerMessage): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

export const hearClient = (socket: Socket, listener: (message: ClientMessage) => void): void =>
  hear(socket, clientMessageSchema, MAX_CLIENT_CHARACTERS, listener);

export const hearRunner = (socket: Socket, listener: (message: RunnerMessage) => void): void =>
  hear(socket, runnerMessageSchema, MAX_RUNNER_CHARACTERS, listener);

/** A line that is no message ends the connection. */
function hear<T>(socket: Socket, schema: z.ZodType<T>, maxLength: number, listener: (message: T) => void): void {
  const lines = new LineSplitter(maxLength, (line, wasCut) => {
    const message = wasCut ? undefined : schema.safeParse(parseJson(line)).data;
    if (message === undefined) socket.destroy();
    else if (!socket.destroyed) listener(message);
  });
  socket.setEncoding('utf8').on('data', (text: string) => lines.push(text));
  // The close that follows says all that matters.
  socket.on('error', () => {});
}
