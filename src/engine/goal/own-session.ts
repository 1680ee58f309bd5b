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
import { collectReadingSession } from '../task/collect.ts';
import { documentsOf } from '../task/side-lane.ts';
import { listSome, plural } from '../text/format.ts';
import { sessionFailure } from '../verify/inspect.ts';
import { pathOfDocument, WRITING_PHASES } from './documents.ts';
import type { GoalPorts } from './ports.ts';
import { personSection } from './prompts/sections.ts';

// A session that belongs to no task, works in a copy of the project, and may write one file at most: a planning phase, or the audit.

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
    workspace: head.readingCopy.path,
    targets: targetsFor(role, null, settings),
    timeoutMinutes: undefined,
    mayUseGit: false,
    findFullDisk: head.findFullDisk,
    writes: writes && head.readingCopy.pathOf(writes),
    readAnswer: (reply) => (isJudge ? readReviewAnswer(reply) : readTaskAnswer(reply, settings.completion)),
    mayStart: () => !log.state.pauseRequested,

    async prepare() {
      const { sessions, exchanges, failuresInARow } = log.state.own;
      const tree = await head.snapshots.take();
      const prompt = secrets.mask(await promptFor(tree));
      const { checklist } = ports;
      const documents =
        role === 'audit'
          ? documentsOf(checklist, head)
          : WRITING_PHASES.map((phase) => pathOfDocument(checklist, phase));
      await head.readingCopy.make(tree, documents, writes);
      return {
        prompt,
        files: `${role === 'audit' ? 'audits' : 'planning'}/${sessions.length + 1}-${role}`,
        attempt: failuresInARow + 1,
        tree,
        listing: null,
        hints: log.state.hints.flatMap(({ task }, index) => (task === null && role !== 'audit' ? index : [])),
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

/** Takes over the document of the last such session, and notes what else it changed in its copy. */
export async function collectOwnSession(ports: Pick<GoalPorts, 'log' | 'files' | 'head'>): Promise<void> {
  const session = ports.log.state.own.sessions.at(-1);
  if (session && !session.seen && ROLES.includes(session.role))
    await collectReadingSession(ports, ports.head, null, session);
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
      message: `the ${role} session changed ${listSome(seen?.offending ?? [])} in its copy of the project`,
    };
  if (end.kind !== 'replied') return { ...sessionFailure(end), message: `the ${role} session failed: ${end.message}` };
  const { kind, text } = end.answer;
  if (kind === 'failed' || kind === 'partial')
    return { kind: 'AgentReportedFailure', message: `the ${role} session gave up: ${text}` };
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
