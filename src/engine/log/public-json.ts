// What `--json`, `status --json` and `notify.command` give to other programs. These shapes are a promise: they may
// gain fields, and must not change when the stored format does.

import type { TaskKind } from '../config/task-options.ts';
import { type RunEvent, type TaskStatus, taskKeyOf } from './events.ts';
import type { Finding, Flag } from './evidence.ts';
import type { Halt } from './halt.ts';
import { attemptsSpent, idOf, kindsOf, noteOf, openQuestion, phaseOf, type RunPhase } from './queries.ts';
import type { RunState } from './state.ts';

const PUBLIC_VERSION = 1;

type PublicHalt = Pick<Halt, 'kind' | 'reason' | 'nextAction'>;

export interface PublicStatus {
  version: typeof PUBLIC_VERSION;
  runId: string;
  state: RunPhase;
  tasks: {
    id: string;
    line: number;
    text: string;
    status: TaskStatus;
    kinds: TaskKind[];
    attempts: number;
    /** Null until the task has begun. */
    lane: number | null;
    flags: Flag[];
    /** Of the last attempt that was judged. */
    findings: Finding[];
    tokens: number | null;
    note: string | null;
    /** The question that waits for an answer. */
    question: string | null;
  }[];
  halt: PublicHalt | null;
}

export function publicStatus(state: RunState, alive: boolean): PublicStatus {
  const tasks = state.listing.map((listed) => {
    const record = state.tasks.get(listed.key);
    return {
      id: idOf(listed),
      line: listed.line,
      text: listed.text,
      status: listed.status,
      kinds: kindsOf(state, listed.key),
      attempts: record ? attemptsSpent(record) : 0,
      lane: record?.lane ?? null,
      flags: record?.flags ?? [],
      findings: record?.attempts.findLast(({ evidence }) => evidence)?.evidence?.findings ?? [],
      tokens: record?.tokens ?? null,
      note: (record && noteOf(record)) || null,
      question: (record && openQuestion(record)?.question) ?? null,
    };
  });
  return {
    version: PUBLIC_VERSION,
    runId: state.started?.runId ?? '',
    state: phaseOf(state, alive),
    tasks,
    halt: publicHalt(state.ended?.halt ?? null),
  };
}

/** An event, with its task's id beside the key. `state` must have taken the event in. */
export function publicEvent(event: RunEvent, state: RunState): Record<string, unknown> {
  if (event.type === 'run.ended') {
    const { type, at, outcome, exitCode } = event;
    return { type, at, outcome, exitCode, halt: publicHalt(event.halt) };
  }
  const json: Record<string, unknown> = { ...event };
  if (event.type === 'run.started') json.version = PUBLIC_VERSION;
  if (event.type === 'task.failed') json.halt = publicHalt(event.halt);
  if ('baseline' in event) {
    const { tree, file, tests, red, expectedFailures } = event.baseline;
    json.baseline = { tree, file, tests, red, owed: expectedFailures };
  }
  const key = taskKeyOf(event);
  if (key === null) delete json.task;
  else json.id ??= state.tasks.get(key)?.id;
  return json;
}

const publicHalt = (halt: Halt | null): PublicHalt | null =>
  halt && { kind: halt.kind, reason: halt.reason, nextAction: halt.nextAction };
