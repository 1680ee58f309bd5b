import { type RunEvent, runEventSchema } from '../events.ts';
import type { StoredEvent } from './format-1.ts';
import type { FORMAT_2 } from './format-2.ts';

type Event2 = StoredEvent<typeof FORMAT_2>;

/** What format 2 left to be inferred from the order of its events. */
export interface Memory2 {
  trialsStarted: number;
  hintCount: number;
  /** By the key of a task, or by '' for the run itself. */
  owners: Readonly<Record<string, Owner>>;
}

interface Owner {
  lane: number;
  base: string;
  tree: string;
  /** What a run of the checks is for at this point. */
  purpose: 'install' | 'verdict' | 'hooks';
  openTrial: { id: number; tree: string; result: 'green' | 'red' } | null;
  /** The trial that has just ended, until it has passed or something else has happened. */
  lastTrial: number | null;
  passedTrial: number | null;
  /** Logged while the task's work was on the head. Format 3 logs it only once the work is off again. */
  heldBack: Event2 | null;
}

export const NO_MEMORY_2: Memory2 = { trialsStarted: 0, hintCount: 0, owners: {} };

const NEW_OWNER: Owner = {
  lane: 0,
  base: '',
  tree: '',
  purpose: 'install',
  openTrial: null,
  lastTrial: null,
  passedTrial: null,
  heldBack: null,
};

/** Format 2 kept no record of the rules behind a verdict. No digest is empty, so unfinished work is judged again. */
const UNKNOWN_POLICY = '';

/** One event of format 2 as events of format 3. */
export function upgradeFrom2(old: Event2, before: Memory2): { events: RunEvent[]; memory: Memory2 } {
  const task = 'task' in old ? old.task : null;
  const replaced = old.type === 'task.opened' ? old.replaces : undefined;
  const draft: Draft = { ...(before.owners[replaced ?? task ?? ''] ?? NEW_OWNER), trialsStarted: before.trialsStarted };
  const hintCount = before.hintCount + hintsIn(old);
  // Format 2 did not say which hints a session got, and took them all for given.
  const isGivenHints = old.type === 'session.started' && old.role !== 'classify' && hintCount > 0;
  const hints = isGivenHints && { hints: [...Array(hintCount).keys()] };
  const events = eventsFor({ ...old, ...upgradeFindings(old) }, draft).map((event) =>
    runEventSchema.parse({ task, ...event, ...hints, at: old.at }),
  );
  const { trialsStarted, ...owner } = draft;
  const { [task ?? '']: _, ...others } = before.owners;
  const owners = old.type === 'task.completed' ? others : { ...others, [task ?? '']: owner };
  return { events, memory: { trialsStarted, hintCount, owners } };
}

function hintsIn(old: Event2): number {
  if (old.type === 'run.inherited') return old.hints.length;
  return old.type === 'command.accepted' && old.command.type === 'hint' ? 1 : 0;
}

/** A copy of the memory of one event's owner, which its upgrade may change. */
type Draft = Owner & Pick<Memory2, 'trialsStarted'>;

function eventsFor(old: Event2, draft: Draft): object[] {
  const candidateOf = (task: string): object => ({ task, base: draft.base, tree: draft.tree });
  switch (old.type) {
    case 'run.started':
      return [{ ...old, version: 3 }];
    case 'run.launched':
      return [{ jobs: 1, usesKinds: true, kept: keptByCommand(old.command), ...old }];
    case 'task.opened':
      Object.assign(draft, { lane: old.lane, base: old.baseline.tree, purpose: 'install' });
      return [old];
    case 'task.returning':
    case 'task.rebasing':
      Object.assign(draft, { base: old.baseline.tree, lane: ('lane' in old && old.lane) || draft.lane });
      return [old];
    case 'task.returned':
    case 'task.rebased':
      draft.tree = old.tree;
      return [old];
    case 'work.seen':
      draft.tree = old.tree;
      return [{ ...old, type: 'session.seen' }];
    case 'session.seen':
      return [{ ...old, except: [], formerlyIgnored: [] }];
    case 'checks.began': {
      const purpose = old.task === null ? 'baseline' : draft.purpose;
      const watched = { tree: old.tree, outsideFiles: old.outsideFiles };
      const interrupted = endTrial(draft, { result: 'interrupted' });
      return [...interrupted, startTrial(draft, purpose, old.tree, old.lane ?? 0, watched)];
    }
    case 'check.started':
      return [{ ...old, inCopy: old.replay }];
    case 'check.ended':
      if (!['passed', 'empty'].includes(old.outcome)) draft.openTrial &&= { ...draft.openTrial, result: 'red' };
      return [old];
    case 'checks.seen':
      draft.tree = old.tree;
      return endTrial(draft, old);
    case 'attempt.inspected':
      Object.assign(draft, { purpose: 'verdict', lastTrial: null, passedTrial: null });
      return [{ ...old, candidate: candidateOf(old.task), policy: UNKNOWN_POLICY }];
    case 'attempt.checked': {
      // Format 1 logged no trials, and format 2 none for a verdict that needed no check.
      const trial =
        draft.lastTrial === null
          ? [startTrial(draft, 'verdict', old.tree, draft.lane, null), ...endTrial(draft, {})]
          : [];
      Object.assign(draft, { passedTrial: draft.lastTrial, lastTrial: null });
      const passed = { trial: draft.passedTrial, candidate: candidateOf(old.task), onto: draft.base };
      return [...trial, { ...old, ...passed, policy: UNKNOWN_POLICY }];
    }
    case 'task.verified': {
      const wasAccepted = old.flags.some(({ kind }) => kind === 'operatorAccepted');
      draft.purpose = 'hooks';
      return [{ ...old, trial: wasAccepted ? null : draft.passedTrial }];
    }
    case 'attempt.failed':
    case 'task.unverified': {
      const isOnHead = draft.purpose === 'hooks' && draft.lane !== 0;
      Object.assign(draft, isOnHead ? { heldBack: old } : { purpose: 'install' });
      return isOnHead ? [] : [old];
    }
    case 'task.withdrawn': {
      const { heldBack } = draft;
      Object.assign(draft, { heldBack: null, purpose: 'install' });
      return heldBack ? [heldBack] : [];
    }
    default:
      return [old];
  }
}

function startTrial(draft: Draft, purpose: string, tree: string, lane: number, watched: object | null): object {
  draft.openTrial = { id: ++draft.trialsStarted, tree, result: 'green' };
  return { type: 'trial.started', trial: draft.openTrial.id, purpose, tree, place: { lane, isCopy: false }, watched };
}

/** Empty if no trial is under way. */
function endTrial(draft: Draft, known: object): object[] {
  if (!draft.openTrial) return [];
  const { id, tree, result } = draft.openTrial;
  Object.assign(draft, { openTrial: null, lastTrial: id });
  return [{ trial: id, tree, result, rewritten: [], offending: [], ...known, type: 'trial.ended' }];
}

/** A launch of format 1 has only its command line to say which flags were typed. */
function keptByCommand(command: string): object {
  const words = command.replace(/'[^']*'/g, '').split(' ');
  const flags = { plan: '--plan', review: '--review', commit: '--commit', allowDirty: '--allow-dirty' };
  return Object.fromEntries(
    Object.entries(flags).flatMap(([name, flag]) => (words.includes(flag) ? [[name, true]] : [])),
  );
}

// Up to format 2, a finding had only its name, its result and its detail.

const STAGE_BY_NAME = new Map([
  ['Session', 'session'],
  ['Marker', 'marker'],
  ['Changes', 'changes'],
  ['Gates', 'gates'],
  ['Paths', 'paths'],
  ['Old tests', 'oldTests'],
  ['verify', 'verify'],
  ['Checks', 'unchecked'],
  ['Plan', 'plan'],
  ['Review', 'review'],
  ['Merge', 'merge'],
  ['Commit', 'commit'],
  ['Operator', 'operator'],
]);

/** The evidence of an event of format 2, if it has any, with a stage for each finding. Their data was never stored. */
export function upgradeFindings(old: { type: string; evidence?: { findings: { name: string }[] } }): object {
  if (!old.evidence) return {};
  const oldTestsAt = old.evidence.findings.findIndex(({ name }) => name === 'Old tests');
  const findings = old.evidence.findings.map((finding, index) => {
    // Any other name is a check's, which the user may have chosen. Linters ran after the old tests, if there were any.
    const isLinter = oldTestsAt === -1 ? /^(lint|typecheck)\b/.test(finding.name) : index > oldTestsAt;
    return { stage: STAGE_BY_NAME.get(finding.name) ?? (isLinter ? 'lint' : 'tests'), ...finding, data: {} };
  });
  return { evidence: { ...old.evidence, findings } };
}
