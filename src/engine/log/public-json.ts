// What `--json`, `status --json` and `notify.command` give to other programs. These shapes are a promise: they may
// gain fields, and must not change when the stored format does.

import type { TaskKind } from '../config/task-options.ts';
import { type RunEvent, type TaskStatus, taskKeyOf } from './events.ts';
import type { Finding, Flag, Proof } from './evidence.ts';
import type { Halt } from './halt.ts';
import { listNeeds, type Need, type RunVerdict, verdictOfRun } from './needs.ts';
import {
  attemptsSpent,
  idOf,
  kindsOf,
  notCheckedOf,
  noteOf,
  openQuestion,
  phaseOf,
  proofOf,
  type RunPhase,
} from './queries.ts';
import { stageOf, type TaskStage } from './stage.ts';
import type { RunState } from './state.ts';

const PUBLIC_VERSION = 1;

type PublicHalt = Pick<Halt, 'kind' | 'reason' | 'nextAction'>;

export interface PublicStatus {
  version: typeof PUBLIC_VERSION;
  runId: string;
  state: RunPhase;
  verdict: RunVerdict;
  needs: Need[];
  tasks: {
    id: string;
    line: number;
    text: string;
    status: TaskStatus;
    /** Null until the task has begun. */
    stage: TaskStage | null;
    kinds: TaskKind[];
    attempts: number;
    /** Null until the task has begun. */
    lane: number | null;
    flags: Flag[];
    /** Null where none applies. */
    proof: Proof | null;
    /** Of the last attempt that was judged. */
    findings: Finding[];
    tokens: number | null;
    note: string | null;
    /** The question that waits for an answer. */
    question: string | null;
  }[];
  notChecked: string[];
  /** Null unless the base branch has commits that the run's unmerged work lacks. */
  base: { branch: string; commitsAhead: number; conflicts: string[]; failure: string | null } | null;
  /** Agents and checks were confined when the run last started. */
  sandbox: boolean;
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
      stage: record ? stageOf(record) : null,
      kinds: kindsOf(state, listed.key),
      attempts: record ? attemptsSpent(record) : 0,
      lane: record?.lane ?? null,
      flags: record?.flags ?? [],
      proof: record ? proofOf(record) : null,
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
    verdict: verdictOfRun(state),
    needs: listNeeds(state),
    tasks,
    notChecked: notCheckedOf(state),
    base: publicBase(state),
    sandbox: state.sandbox?.isOn ?? false,
    halt: publicHalt(state.ended?.halt ?? null),
  };
}

function publicBase({ base, merged, started }: RunState): PublicStatus['base'] {
  if (!base || merged || !started?.worktree) return null;
  const { commitsAhead, conflicts, failure } = base;
  return { branch: started.worktree.base, commitsAhead, conflicts, failure };
}

/** The types that the manual promises, where the log has others. */
const PUBLIC_TYPES: Partial<Record<RunEvent['type'], string>> = {
  'trial.started': 'checks.began',
  'trial.ended': 'checks.seen',
};

/** The type that `session.seen` has if the session belongs to a task. */
const WORK_SEEN = 'work.seen';

/** An event, with its task's id beside the key. `state` must have taken the event in. */
export function publicEvent(event: RunEvent, state: RunState): Record<string, unknown> {
  const json: Record<string, unknown> = {
    ...event,
    type: PUBLIC_TYPES[event.type] ?? event.type,
    ...publicFields(event),
  };
  if ('baseline' in event) {
    const { tree, file, tests, red, expectedFailures } = event.baseline;
    json.baseline = { tree, file, tests, red, owed: expectedFailures };
  }
  const key = event.type === 'run.ended' ? null : taskKeyOf(event);
  if (key === null) delete json.task;
  else json.id ??= state.tasks.get(key)?.id;
  return json;
}

/** The fields that are printed otherwise than they are stored. */
function publicFields(event: RunEvent): object {
  switch (event.type) {
    case 'run.started':
      return { version: PUBLIC_VERSION };
    case 'session.seen':
      return event.task === null ? {} : { type: WORK_SEEN };
    case 'trial.started':
      return { lane: event.place.lane, outsideFiles: event.watched?.outsideFiles ?? {}, watched: undefined };
    case 'check.started':
      return { replay: event.inCopy };
    case 'task.failed':
    case 'run.ended':
      return { halt: publicHalt(event.halt) };
    default:
      return {};
  }
}

const publicHalt = (halt: Halt | null): PublicHalt | null =>
  halt && { kind: halt.kind, reason: halt.reason, nextAction: halt.nextAction };
