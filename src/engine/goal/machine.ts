import { setup } from 'xstate';
import { readAndLogChecklist } from '../checklist/listing.ts';
import { PHASES, type Phase } from '../log/events.ts';
import { HaltError, questionHalt } from '../log/halt.ts';
import { openQuestions, resumeCommandOf } from '../log/queries.ts';
import { logging, logStep, type RunLog } from '../log/run-log.ts';
import { MAX_UNCLEAR_REVIEWS } from '../log/stage.ts';
import type { SessionRecord } from '../log/state.ts';
import type { SessionJob } from '../session/job.ts';
import { sessionMachine } from '../session/machine.ts';
import { allTargets } from '../session/targets.ts';
import { step } from '../steps.ts';
import { maxAttempts } from '../task/failures.ts';
import { plural, showCommand } from '../text/format.ts';
import { logRequirements } from './audit.ts';
import { pathOfDocument, phaseNamedIn, readDocument, type WritingPhase } from './documents.ts';
import { assertTriesLeft, collectOwnSession, failureOf, ownSessionJob, sessionToJudge } from './own-session.ts';
import type { GoalPorts } from './ports.ts';
import { problemsOf } from './problems.ts';
import { planningPrompt } from './prompts/planning-prompt.ts';

type JudgePorts = Pick<GoalPorts, 'log' | 'settings' | 'checklist' | 'secrets' | 'head' | 'goalOptions'>;

/** The planner: it runs the session of one phase after another, until the gate has passed the plan. */
export const plannerMachine = setup({
  types: {
    input: {} as GoalPorts,
    context: {} as { ports: GoalPorts },
    events: {} as { type: 'RESUME' } | { type: 'ANSWERED' },
  },
  actors: { session: sessionMachine, prepare: step(preparePlanning), judge: step(nextPlanningStep), logStep },
}).createMachine({
  id: 'planner',
  context: ({ input }) => ({ ports: input }),
  initial: 'preparing',
  states: {
    preparing: { invoke: { src: 'prepare', input: ({ context }) => context.ports, onDone: 'judging' } },
    judging: {
      description: 'The last session moves the plan on a phase, sends it back, or has to be made again.',
      invoke: {
        src: 'judge',
        input: ({ context }) => context.ports,
        onDone: [
          { guard: ({ event }) => event.output === 'done', target: 'written' },
          { guard: ({ event }) => event.output === 'awaitAnswer', target: 'awaitingAnswer' },
          { guard: ({ event }) => event.output === 'pause', target: 'paused' },
          { target: 'inSession' },
        ],
      },
    },
    inSession: {
      invoke: {
        src: 'session',
        input: ({ context: { ports } }) => ({ ports, job: planningJob(ports) }),
        onDone: 'judging',
      },
    },
    awaitingAnswer: { invoke: { src: 'logStep', input: logging('run.awaiting') }, on: { ANSWERED: 'judging' } },
    paused: { invoke: { src: 'logStep', input: logging('run.paused') }, on: { RESUME: 'unpausing' } },
    unpausing: { invoke: { src: 'logStep', input: logging('run.unpaused'), onDone: 'judging' } },
    written: { type: 'final' },
  },
});

// What happens between the sessions that turn a goal into a plan. It goes by the log alone, so it resumes anywhere.

const MAX_PROBLEMS = 30;

/** Finds out now, while somebody is watching, all that would stop the first session. */
async function preparePlanning(
  ports: Pick<GoalPorts, 'log' | 'files' | 'agents' | 'settings' | 'checklist' | 'head'>,
  signal: AbortSignal,
): Promise<void> {
  await collectOwnSession(ports);
  for (const target of allTargets([], ports.settings)) await ports.agents.resolve(target, signal);
  ports.checklist.file.makeFolder();
}

/** Judges the last session, and says what comes next. Throws the halt if nothing can. */
async function nextPlanningStep(ports: GoalPorts): Promise<'session' | 'pause' | 'awaitAnswer' | 'done'> {
  const { log, settings, approval, goalOptions } = ports;
  const { state } = log;
  const session = sessionToJudge(state);
  if (session) await judge(ports, session);
  const { phase } = state.planning;
  if (phase === 'written') {
    logRequirements(ports, readAndLogChecklist(ports));
    approval?.markWritten();
    return 'done';
  }
  const [asked] = openQuestions(state);
  if (asked && goalOptions.waitsForAnswers) return 'awaitAnswer';
  if (asked) throw new HaltError(questionHalt(asked.question, null, resumeCommandOf(state)));
  assertTriesLeft(log, phase === 'gate' ? MAX_UNCLEAR_REVIEWS : maxAttempts(settings));
  assertRevisionsLeft(ports);
  return state.pauseRequested ? 'pause' : 'session';
}

function planningJob(ports: GoalPorts): SessionJob {
  const phase = currentPhase(ports.log);
  const writes = phase === 'gate' ? undefined : pathOfDocument(ports.checklist, phase);
  return ownSessionJob(ports, phase, writes, (tree) => {
    ports.checklist.file.makeFolder();
    return planningPrompt(ports, phase, tree);
  });
}

function currentPhase(log: RunLog): Phase {
  const { phase } = log.state.planning;
  if (phase === 'written') throw new Error('the plan is written already');
  return phase;
}

async function judge(ports: JudgePorts, session: SessionRecord): Promise<void> {
  const { log } = ports;
  const phase = currentPhase(log);
  const failure = failureOf(session);
  const answer = session.end?.kind === 'replied' ? session.end.answer : null;
  if (failure) log.record({ type: 'session.failed', failure });
  else if (answer?.kind === 'question') log.record({ type: 'plan.asked', question: answer.text });
  else if (answer?.kind === 'rejected') {
    const findings = answer.text || 'The gate gave no reason.';
    log.record({ type: 'plan.sentBack', to: phaseNamedIn(findings) ?? 'checklist', by: 'gate', findings });
  } else if (phase === 'gate') log.record({ type: 'plan.advanced', to: 'written' });
  else await judgeDocument(ports, phase);
}

async function judgeDocument(ports: JudgePorts, phase: WritingPhase): Promise<void> {
  const { log } = ports;
  const text = readDocument(ports, phase);
  if (!text?.trim()) {
    const what = text === null ? 'nothing, or no text of up to 1 MB,' : 'nothing';
    const message = `the ${phase} session wrote ${what} to ${pathOfDocument(ports.checklist, phase)}`;
    log.record({ type: 'session.failed', failure: { kind: 'NoChanges', message } });
    return;
  }
  const problems = (await problemsOf(ports, phase, text)).slice(0, MAX_PROBLEMS);
  if (problems.length > 0)
    log.record({ type: 'plan.sentBack', to: phase, by: 'runner', findings: problems.join('\n') });
  else log.record({ type: 'plan.advanced', to: PHASES[PHASES.indexOf(phase) + 1] ?? 'written' });
}

function assertRevisionsLeft({ log, settings, checklist }: Pick<GoalPorts, 'log' | 'settings' | 'checklist'>): void {
  const { rejections, sentBack } = log.state.planning;
  const { maxPlanRevisions } = settings.phases;
  const last = sentBack.at(-1);
  if (!last || Math.max(rejections.gate, rejections.runner) <= maxPlanRevisions) return;
  const reason = `The ${last.by} still rejects the plan after ${plural(maxPlanRevisions, 'revision')}: ${last.findings}`;
  const resumeCommand = resumeCommandOf(log.state);
  const approve = showCommand(['agy-runner', 'approve', '-t', checklist.file.path]);
  const nextAction = `The documents are kept. To mend them yourself, edit them and type: ${approve} For more revisions, give a hint if that would help, and run: ${resumeCommand}`;
  throw new HaltError({ kind: 'PlanRejected', reason, nextAction, toType: [approve, resumeCommand] });
}
