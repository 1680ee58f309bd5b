import { type Attributes, ROOT_CONTEXT, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import type { AgentName } from '../../engine/config/schema.ts';
import type { EventOf, RunEvent } from '../../engine/log/events.ts';
import type { RunState } from '../../engine/log/state.ts';
import { PROFILES } from '../agents/invocation.ts';
import type { Exporter } from './trace-exporter.ts';

// Spans for a launch, its tasks, their sessions and their checks, by OpenTelemetry's conventions for generative AI.
// They hold ids, kinds and counts. No text of a task, a prompt, a reply, a command or an error goes into one.

const WORKFLOW = 'agy-runner';

/** A task's key, or null for what belongs to the run itself. */
type Owner = string | null;

export class RunTraces {
  private readonly run: Span;
  private readonly tasks = new Map<Owner, Span>();
  /** The session or the check that is under way. An owner has one at a time. */
  private readonly steps = new Map<Owner, Span>();

  constructor(
    private readonly state: RunState,
    private readonly exporter: Exporter,
  ) {
    const attributes = {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': WORKFLOW,
      'agy_runner.run.id': state.started?.runId,
    };
    this.run = this.exporter.tracer.startSpan(`invoke_workflow ${WORKFLOW}`, { attributes }, exporter.parent);
  }

  hear(event: RunEvent): void {
    switch (event.type) {
      case 'task.opened':
        this.spanOf(event.task);
        break;
      case 'session.started':
        this.startSession(event);
        break;
      case 'session.ended':
        this.endSession(event);
        break;
      case 'check.started':
        this.startStep(event.task, `execute_tool ${event.stage}`, SpanKind.INTERNAL, {
          'gen_ai.operation.name': 'execute_tool',
          'gen_ai.tool.name': event.stage,
          'agy_runner.check.replay': event.inCopy,
        });
        break;
      case 'check.ended':
        this.steps.get(event.task)?.setAttribute('agy_runner.check.outcome', event.outcome);
        end(this.steps, event.task, ['passed', 'empty'].includes(event.outcome) ? null : event.outcome);
        break;
      case 'attempt.failed':
        this.spanOf(event.task).addEvent('attempt.failed', { 'error.type': event.failure.kind });
        break;
      case 'wait.started':
        this.spanOf(event.task).addEvent('wait.started', { 'agy_runner.wait.reason': event.reason });
        break;
      case 'task.failed':
        end(this.tasks, event.task, event.halt.kind);
        break;
      case 'task.completed':
        end(this.tasks, event.task, null);
        break;
      case 'run.ended':
        this.run.setAttributes({ 'agy_runner.run.outcome': event.outcome, 'process.exit.code': event.exitCode });
        if (event.halt) markFailed(this.run, event.halt.kind);
    }
  }

  async finish(): Promise<void> {
    for (const span of [...this.steps.values(), ...this.tasks.values()])
      span.setAttribute('agy_runner.unfinished', true).end();
    this.run.end();
    await this.exporter.close();
  }

  /** A task that an earlier launch opened gets its span when it is first heard of. */
  private spanOf(owner: Owner): Span {
    const task = owner === null ? undefined : this.state.tasks.get(owner);
    if (!task) return this.run;
    const attributes = { 'agy_runner.task.id': task.id, 'agy_runner.lane': task.lane };
    const span = this.tasks.get(owner) ?? this.startUnder(this.run, `task ${task.id}`, SpanKind.INTERNAL, attributes);
    this.tasks.set(owner, span);
    return span;
  }

  private startSession({ task, agent, model, role, attempt }: EventOf<'session.started'>): void {
    this.startStep(task, `invoke_agent ${agent}`, SpanKind.CLIENT, {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.provider.name': PROFILES[agent as AgentName].provider ?? agent,
      'gen_ai.agent.name': agent,
      'gen_ai.request.model': model ?? undefined,
      'agy_runner.session.role': role,
      'agy_runner.attempt': attempt,
    });
  }

  private endSession({ task, end: ending, model, tokens, usage, conversation }: EventOf<'session.ended'>): void {
    this.steps.get(task)?.setAttributes({
      'gen_ai.conversation.id': conversation,
      'gen_ai.response.model': model ?? undefined,
      'gen_ai.usage.input_tokens': usage?.input,
      'gen_ai.usage.output_tokens': usage?.output,
      'agy_runner.tokens': tokens ?? undefined,
    });
    const error = ending.kind === 'limited' ? ending.cause : ending.kind;
    end(this.steps, task, ending.kind === 'replied' ? null : error);
  }

  private startStep(owner: Owner, name: string, kind: SpanKind, attributes: Attributes): void {
    // One that the operator cut short has no event for its end.
    end(this.steps, owner, 'interrupted');
    this.steps.set(owner, this.startUnder(this.spanOf(owner), name, kind, attributes));
  }

  private startUnder(parent: Span, name: string, kind: SpanKind, attributes: Attributes): Span {
    return this.exporter.tracer.startSpan(name, { kind, attributes }, trace.setSpan(ROOT_CONTEXT, parent));
  }
}

function end(spans: Map<Owner, Span>, owner: Owner, error: string | null): void {
  const span = spans.get(owner);
  if (span && error !== null) markFailed(span, error);
  span?.end();
  spans.delete(owner);
}

function markFailed(span: Span, type: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
}
