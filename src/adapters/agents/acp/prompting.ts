// Sends a session's prompt, and the hints that come while the agent works on it.

import { setImmediate } from 'node:timers/promises';
import {
  type ClientContext,
  type InitializeResponse,
  methods,
  type PromptResponse,
  RequestError,
} from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { LateHints } from '../../../engine/session/ports.ts';
import type { SessionLaunch } from '../transport.ts';
import type { AcpTurn } from './acp-turn.ts';

const LOOK_FOR_HINTS_MS = 250;
/** An extension of the protocol, which the adapters for Codex and Claude Code have. It adds text to a turn. */
const STEERING = '_session/steering';
const steeringSchema = z.object({ _meta: z.object({ steering: z.object({ supported: z.literal(true) }) }) });
const injectedSchema = z.object({ outcome: z.literal('injected') });

interface Conversation {
  agent: ClientContext;
  sessionId: string;
  launch: SessionLaunch;
  reader: AcpTurn;
  canSteer: boolean;
}

export const announcesSteering = (hello: InitializeResponse): boolean => steeringSchema.safeParse(hello).success;

/** A hint goes into the turn where the agent allows that. Any other agent gets it as a turn of its own, once it is done. */
export async function promptWithHints(conversation: Conversation): Promise<void> {
  const { launch, reader } = conversation;
  const { request } = launch;
  const waiting: LateHints[] = [];
  await takeTurn(conversation, launch.prompt, waiting);
  while (reader.turn.error === null && !reader.turn.failure && request.claimsDone(reader.turn.reply.text)) {
    const hints = waiting.shift() ?? request.takeLateHints();
    if (!hints) return;
    reader.beginAgain();
    await takeTurn(conversation, hints.prompt, waiting);
    hints.confirm();
  }
}

/** The hints that the agent would not take meanwhile are added to `refused`. */
async function takeTurn(conversation: Conversation, text: string, refused: LateHints[]): Promise<void> {
  const { launch, reader, canSteer } = conversation;
  const responses: PromptResponse[] = [];
  const prompt = async (words: string): Promise<boolean> => {
    const { agent, sessionId } = conversation;
    const response = await agent.request(methods.agent.session.prompt, {
      sessionId,
      prompt: [{ type: 'text', text: words }],
    });
    // The SDK hands an update on a moment after it has read it.
    await setImmediate();
    responses.push(response);
    reader.noteAnswer();
    return true;
  };
  const deliver = async (hints: LateHints): Promise<void> => {
    const wasTaken = await (canSteer ? steer(conversation, hints.prompt) : prompt(hints.prompt)).catch(unlessRefused);
    if (wasTaken) hints.confirm();
    else refused.push(hints);
  };
  const underWay: Promise<unknown>[] = [prompt(text)];
  const takesHints = canSteer || launch.profile.acp?.takesPromptsInTurn;
  const timer = setInterval(() => {
    const hints = takesHints && !launch.signal.aborted ? launch.request.takeLateHints() : null;
    if (!hints) return;
    const delivery = deliver(hints);
    // It is awaited below, unless the turn itself fails first.
    delivery.catch(() => {});
    underWay.push(delivery);
  }, LOOK_FOR_HINTS_MS);
  try {
    for (const each of underWay) await each;
  } finally {
    clearInterval(timer);
  }
  reader.end(responses);
}

async function steer({ agent, sessionId }: Conversation, text: string): Promise<boolean> {
  // If the turn has just ended, the agent is not to begin one that nobody waits for.
  const _meta = { steering: { idleBehavior: 'promptRequired' } };
  const response = await agent.request(STEERING, { sessionId, prompt: [{ type: 'text', text }], _meta });
  return injectedSchema.safeParse(response).success;
}

export function unlessRefused(error: unknown): false {
  if (error instanceof RequestError) return false;
  throw error;
}
