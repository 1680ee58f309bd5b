import { relative } from 'node:path';
import { PHASES, type Phase } from '../log/events.ts';
import type { Failure } from '../log/evidence.ts';
import { replyFile } from '../log/file-names.ts';
import { haltToResume } from '../log/queries.ts';
import type { RunLog } from '../log/run-log.ts';
import { hasRunItsCourse } from '../log/stage.ts';
import type { RunState, SessionRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { readReviewAnswer, readTaskAnswer } from '../session/markers.ts';
import { targetsFor } from '../session/targets.ts';
import { offendingPaths, putBack, stateAfter } from '../task/protect.ts';
import { withoutCheckOutput } from '../task/task-changes.ts';
import { listSome, plural } from '../text/format.ts';
import { type Change, pathsOf } from '../verify/changes.ts';
import { sessionFailure } from '../verify/inspect.ts';
import { pathOfDocument, WRITING_PHASES, type WritingPhase } from './documents.ts';
import type { GoalPorts } from './ports.ts';
import { personSection } from './prompts/sections.ts';

// A session that belongs to no task, sees the project, and may write one file at most: a planning phase, or the audit.

type Role = Phase | 'audit';

const ROLES: readonly string[] = [...PHASES, 'audit'];

export function ownSessionJob(
  ports: Pick<GoalPorts, 'log' | 'files' | 'settings' | 'checklist' | 'secrets' | 'head'>,
  role: Role,
  writes: string | undefined,
  /** Called just before each start, with the project's tree. */
  promptFor: (tree: string) => Promise<string>,
): SessionJob {
  const { log, files, head, secrets, settings } = ports;
  const isJudge = role === 'gate' || role === 'audit';
  return {
    role,
    task: null,
    workspace: head.path,
    targets: targetsFor(role, null, settings),
    timeoutMinutes: undefined,
    mayUseGit: false,
    writes,
    readAnswer: (reply) => (isJudge ? readReviewAnswer(reply) : readTaskAnswer(reply, settings.completion)),
    mayStart: () => !log.state.pauseRequested,

    async prepare() {
      const { sessions, exchanges, failuresInARow } = log.state.own;
      const tree = await head.snapshots.take();
      return {
        prompt: secrets.mask(await promptFor(tree)),
        files: `${role === 'audit' ? 'audits' : 'planning'}/${sessions.length + 1}-${role}`,
        attempt: failuresInARow + 1,
        tree,
        listing: await head.snapshots.takeListing(),
        outsideFiles: head.outsideFiles.capture(),
        past: { sessions, exchanges, reminder: secrets.mask(personSection(log.state)) },
      };
    },

    keepReply(reply) {
      const session = log.state.own.sessions.at(-1);
      if (session) files.writeMasked(replyFile(session), reply);
    },
    collect: () => collectOwnSession(ports),
  };
}

/** Takes back all that the last such session changed, other than its own file. Returns what it has put back. */
export async function collectOwnSession(
  ports: Pick<GoalPorts, 'log' | 'files' | 'checklist' | 'head'>,
): Promise<string[]> {
  const { log, head } = ports;
  const session = log.state.own.sessions.at(-1);
  if (!session || session.seen || !ROLES.includes(session.role)) return [];
  const after = await stateAfter(ports.files, head, session);
  const nameOf = (phase: WritingPhase): string =>
    relative(head.path, pathOfDocument(ports.checklist, phase)).replaceAll('\\', '/');
  // A plan's files are guarded outside the snapshots, because git may ignore them and no snapshot holds a checklist.
  const documents = session.role === 'audit' ? [] : WRITING_PHASES.map(nameOf);
  const ownFile = WRITING_PHASES.filter((phase) => phase === session.role).map(nameOf)[0];
  const differs = (name: string): boolean => session.outsideFiles[name] !== after.outsideFiles[name];
  const outside = [
    ...head.outsideFiles.changed(session.outsideFiles, after.outsideFiles),
    ...documents.filter(differs),
  ];

  const changes = withoutCheckOutput(await head.snapshots.changes(session.tree, after.tree), log.state);
  const added = pathsOf(changes.filter(({ kind }) => kind === 'added'));
  const formerlyIgnored = session.listing === null ? [] : head.snapshots.formerlyIgnored(session.listing, added);
  const keep = new Set([...documents, ...formerlyIgnored.map(({ path }) => path)]);
  const offences = {
    inTree: changes.flatMap((change) => withoutPaths(change, keep)),
    outside: [...new Set(outside)].filter((name) => name !== ownFile),
  };
  const offending = offendingPaths(offences);
  const span = { before: session, after, listing: session.listing, culprit: `the ${session.role} session` };
  const tree = offending.length > 0 ? await putBack(log, head, span, offences) : after.tree;
  if (session.role === 'audit') offending.push(...putChecklistBack(ports, session));
  log.record({ type: 'session.seen', task: null, tree, except: [], formerlyIgnored: [], offending });
  return offending;
}

/** A file that was moved to one of `paths` must still come back. */
function withoutPaths(change: Change, paths: Set<string>): Change[] {
  const { path, from } = change;
  if (!paths.has(path)) return [change];
  return from === undefined || paths.has(from)
    ? []
    : [{ ...change, kind: 'deleted', path: from, from: undefined, after: null }];
}

/** After a crash the file is left alone if the user has edited it since. */
function putChecklistBack(
  { log, files, checklist }: Pick<GoalPorts, 'log' | 'files' | 'checklist'>,
  { launch }: SessionRecord,
): string[] {
  const now = checklist.file.exists() ? checklist.file.read() : '';
  const left = files.crashNote(launch)?.checklist ?? now;
  if (left === checklist.accepted()?.source || left !== now) return [];
  const saved = checklist.restore();
  const where = saved ? ` What was there is saved at ${saved}.` : '';
  log.notice('warning', `Put back the checklist, which changed during the audit.${where}`);
  return [checklist.file.path];
}

/** The last such session, if it has run its course and has yet to be judged. */
export function sessionToJudge({ own }: RunState): SessionRecord | null {
  const session = own.sessions.at(-1);
  return session?.seen && hasRunItsCourse(session) && own.judged < own.sessions.length ? session : null;
}

/** What makes a session's answer worthless, whatever it was for. */
export function failureOf({ role, end, seen }: SessionRecord): Failure | null {
  if (!end || seen?.offending.length)
    return {
      kind: 'ReadOnlyViolation',
      message: `the ${role} session changed ${listSome(seen?.offending ?? [])}, which was put back`,
    };
  if (end.kind !== 'replied') return { ...sessionFailure(end), message: `the ${role} session failed: ${end.message}` };
  const { kind, text } = end.answer;
  if (kind === 'failed') return { kind: 'AgentReportedFailure', message: `the ${role} session gave up: ${text}` };
  return kind === 'none'
    ? { kind: 'MarkerMissing', message: `the ${role} session ended with no marker: "${text}"` }
    : null;
}

/** Throws the halt if so many sessions in a row have been of no use. */
export function assertTriesLeft(log: RunLog, maxTries: number): void {
  const { failure, failuresInARow } = log.state.own;
  if (!failure || failuresInARow < maxTries) return;
  const reason = `After ${plural(failuresInARow, 'attempt')}, ${failure.message}`;
  const advice =
    'What was written is kept. Read the session with "agy-runner logs", and give a hint if that would help. Then run:';
  throw haltToResume(log.state, failure.kind, reason, advice);
}
