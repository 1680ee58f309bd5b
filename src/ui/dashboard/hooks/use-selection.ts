import { useState } from 'react';
import type { AttemptRecord, RunState, TaskRecord } from '../../../engine/log/state.ts';

/** The task and the attempt that the views are of. */
export interface Selection {
  index: number;
  /** Undefined for a task that the run has not opened. */
  task: TaskRecord | undefined;
  attempt: AttemptRecord | undefined;
  /** Whether it moves on with the run. */
  isFollowing: boolean;
  moveTask(by: number): void;
  moveAttempt(by: number): void;
  /** Goes to the newest attempt of a task, and follows it if it is the live one. */
  select(key: string): void;
  /** Stays on this task when the run moves on. */
  pin(): void;
  follow(): void;
}

/** Returns the selection for a given `liveIndex`, which is the task that is shown until one is chosen. */
export function useSelection(state: RunState): (liveIndex: number) => Selection {
  // Null follows the live task, and its newest attempt.
  const [chosenIndex, setChosenIndex] = useState<number | null>(null);
  const [chosenAttempt, setChosenAttempt] = useState<number | null>(null);
  return (liveIndex) => {
    const lastIndex = state.listing.length - 1;
    const index = Math.min(chosenIndex ?? liveIndex, lastIndex);
    const listed = state.listing[index];
    const task = listed && state.tasks.get(listed.key);

    return {
      index,
      task,
      attempt: task?.attempts.at(chosenAttempt ?? -1),
      isFollowing: chosenIndex === null,
      moveTask(by) {
        setChosenIndex(Math.max(0, Math.min(index + by, lastIndex)));
        setChosenAttempt(null);
      },
      moveAttempt(by) {
        const newest = (task?.attempts.length ?? 0) - 1;
        const wanted = Math.max(0, (chosenAttempt ?? newest) + by);
        setChosenIndex(index);
        setChosenAttempt(wanted < newest ? wanted : null);
      },
      select(key) {
        const wanted = state.listing.findIndex((each) => each.key === key);
        setChosenIndex(wanted === liveIndex ? null : wanted);
        setChosenAttempt(null);
      },
      pin: () => setChosenIndex(index),
      follow() {
        setChosenIndex(null);
        setChosenAttempt(null);
      },
    };
  };
}
