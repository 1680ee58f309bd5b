// What became of each task. One that was reopened has a round for each time that it was taken up.

import type { TaskStatus } from '../../engine/log/events.ts';
import { describeProof } from '../../engine/log/evidence.ts';
import { allRecords, openQuestion, proofOf } from '../../engine/log/queries.ts';
import type { RunState, TaskRecord } from '../../engine/log/state.ts';
import { titleOf } from './overview.ts';

const MAX_TITLE_CHARACTERS = 300;

export interface Round {
  title: string;
  /** For its mark. */
  status: TaskStatus;
  result: string;
  /** Undefined for a task that is skipped. */
  record: TaskRecord | undefined;
}

/** The tasks that this run worked on or skipped, in the order of the checklist, and then those that it no longer has. */
export function roundsOf(state: RunState): Round[] {
  const recordsByKey = new Map<string, TaskRecord[]>(state.listing.map(({ key }) => [key, []]));
  for (const record of allRecords(state))
    recordsByKey.set(record.key, [...(recordsByKey.get(record.key) ?? []), record]);
  const listedByKey = new Map(state.listing.map((task) => [task.key, task]));

  return [...recordsByKey].flatMap(([key, records]): Round[] => {
    const listed = listedByKey.get(key);
    if (records.length === 0 && listed?.status === 'skipped')
      return [
        { title: titleOf(listed, MAX_TITLE_CHARACTERS), status: 'skipped', result: 'skipped', record: undefined },
      ];
    return records.map((record, index) => {
      const isCurrent = listed !== undefined && record === state.tasks.get(key);
      const which = records.length > 1 ? ` (round ${index + 1})` : '';
      const outcome = isCurrent ? currentOutcome(record, listed.status) : earlierOutcome(record, listed !== undefined);
      return { title: titleOf(record, MAX_TITLE_CHARACTERS) + which, ...outcome, record };
    });
  });
}

type Outcome = Pick<Round, 'status' | 'result'>;

function currentOutcome(record: TaskRecord, status: TaskStatus): Outcome {
  if (record.state === 'released' && status === 'done') return { status, result: 'by hand' };
  if (record.state === 'released' && status === 'open') return { status, result: 'for a person' };
  if (status === 'open' && (record.state === 'done' || record.state === 'rolledBack'))
    return earlierOutcome(record, true);
  const result = status === 'running' ? 'unfinished' : status;
  const words = [openQuestion(record) ? 'has a question' : result, ...(record.setAside ? ['set aside'] : [])];
  return { status, result: words.join(', ') };
}

function earlierOutcome({ state, undone, update }: TaskRecord, isListed: boolean): Outcome {
  if (update && state === 'failed') return { status: state, result: state };
  if (state === 'done') return { status: 'done', result: isListed ? 'done, then reopened' : 'done' };
  if (state === 'rolledBack') return { status: 'skipped', result: undone ? 'done, then undone' : 'rolled back' };
  return { status: 'skipped', result: state === 'released' ? 'by hand' : 'unfinished' };
}

/** What became of it, unless it is simply done, and its proof. */
export function describeOutcome({ result, record }: Round, describe = describeProof): string {
  const proof = record?.state === 'done' ? proofOf(record) : null;
  return [result === 'done' ? '' : result, proof && describe(proof)].filter(Boolean).join('; ');
}
