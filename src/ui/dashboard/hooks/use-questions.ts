import { useState } from 'react';
import { oneLine } from '../../../engine/text/clean.ts';
import { listSome } from '../../../engine/text/format.ts';
import type { RunSource } from '../../source.ts';

/** Something on screen that `y` or `n` answers. */
interface Question {
  text: string;
  /** What the footer says of the two answers. */
  yesMeans: string;
  noMeans: string;
  answer(isYes: boolean): void;
}

export interface Questions {
  current: Question | null;
  /** The question is about a key that was just pressed, and not the run's own. */
  isConfirming: boolean;
  /** `onYes` is made now, so it acts on what `text` names, however late the answer comes. */
  confirm(text: string, onYes: () => void, isMoot?: () => boolean): void;
  cancel(): void;
}

export function useQuestions(source: RunSource): Questions {
  const [confirmation, setConfirmation] = useState<(Question & { isMoot(): boolean }) | null>(null);
  const cancel = (): void => setConfirmation(null);

  function confirm(text: string, onYes: () => void, isMoot = (): boolean => false): void {
    const answer = (isYes: boolean): void => {
      cancel();
      if (isYes) onYes();
    };
    setConfirmation({ text, yesMeans: 'yes', noMeans: 'no', answer, isMoot });
  }

  const open = confirmation?.isMoot() ? null : confirmation;
  return { current: open ?? checklistQuestion(source), isConfirming: open !== null, confirm, cancel };
}

function checklistQuestion({ state, send }: RunSource): Question | null {
  if (!send || state.ended || !state.checklistQuestion) return null;
  const { questions } = state.checklistQuestion;
  return {
    text: `The checklist was edited: ${oneLine(listSome(questions, 3), 400)}.`,
    yesMeans: 'accept the edit',
    noMeans: 'put the earlier checklist back',
    answer: (isYes) => send({ type: isYes ? 'acceptEdits' : 'restoreChecklist', questions }),
  };
}
