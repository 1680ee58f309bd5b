import { isDeepStrictEqual } from 'node:util';
import { compareChecklists, type Edits, quote } from '../../checklist/edits.ts';
import { ancestorsOf, type Checklist } from '../../checklist/model.ts';
import { HaltError, UserError } from '../../errors.ts';
import { listSome } from '../../text/format.ts';
import type { Run } from '../context.ts';

const isWatched = ({ state }: Run): boolean => state.watchingChecklist || state.question !== null;

/** Deals with the edits made since the session began. True if one of them waits for a person's decision. */
export function reviewEdits(run: Run, read: () => Checklist = () => run.checklist.read()): boolean {
  if (!isWatched(run)) return false;
  const edits = findEdits(run, read);
  reopen(run, edits);
  ask(run, edits.questions);
  if (edits.questions.length > 0) return true;
  announceAdded(run, edits);
  // The copy must not take in the tick of a task whose commit may yet be refused.
  if (run.state.current?.state !== 'verified') run.checklist.accept();
  return false;
}

/** While an agent is at work, the dashboard asks as soon as it sees an edit, but the file is not written to. */
export function watchEdits(run: Run): void {
  if (isWatched(run)) ask(run, findEdits(run, () => run.checklist.read()).questions);
}

export function decide(run: Run, accepted: boolean): void {
  if (!run.state.question) return;
  if (accepted) {
    const edits = findEdits(run, () => run.checklist.read());
    reopen(run, edits);
    announceAdded(run, edits);
    run.checklist.accept();
  } else {
    const saved = run.checklist.restore();
    run.notice('info', `The earlier checklist is back.${saved ? ` The edited one is saved at ${saved}.` : ''}`);
  }
  run.record({ type: 'checklist.decided', accepted });
}

export async function awaitDecision(run: Run, signal: AbortSignal): Promise<'decided'> {
  const { question } = run.state;
  if (question && !run.options.attended) {
    throw new HaltError({
      kind: 'ChecklistChanged',
      reason: `The checklist was edited during a session: ${listSome(question.questions)}. The earlier copy is saved at ${question.copy}`,
      nextAction: `If the edit is not yours, copy the earlier one back over ${run.ports.checklist.path}. Then run: ${run.options.command}`,
    });
  }
  await run.until(() => run.state.question === null, signal);
  return 'decided';
}

function findEdits(run: Run, read: () => Checklist): Edits {
  const before = run.checklist.accepted();
  try {
    return compareChecklists(before ?? read(), read());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { added: [], ticked: [], questions: [`it can no longer be read (${error.message.split(/\.\s/)[0]})`] };
  }
}

function reopen(run: Run, { ticked }: Edits): void {
  if (ticked.length === 0) return;
  const { byKey } = run.checklist.read();
  const verified = run.state.current?.state === 'verified' ? byKey.get(run.state.current.key) : undefined;
  const ours = verified ? [verified, ...ancestorsOf(verified)] : [];
  const changes = ticked.flatMap(({ key, mark }) => {
    const box = byKey.get(key);
    return box?.status === 'done' && !ours.includes(box) ? [{ box, mark }] : [];
  });
  if (changes.length === 0) return;
  run.checklist.mark(() => changes);
  const names = listSome(changes.map(({ box }) => quote(box)));
  run.notice('warning', `Reopened ${names}: ticked during a session, and not by the runner.`);
}

function ask(run: Run, questions: string[]): void {
  const asked = questions.slice(0, 50);
  if (isDeepStrictEqual(asked, run.state.question?.questions ?? [])) return;
  if (asked.length === 0) run.record({ type: 'checklist.decided', accepted: false });
  else run.record({ type: 'checklist.questioned', questions: asked, copy: run.checklist.copyPath });
}

function announceAdded(run: Run, { added }: Edits): void {
  if (added.length > 0) run.notice('info', `New in the checklist: ${listSome(added.map(quote))}.`);
}
