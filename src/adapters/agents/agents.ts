import { delimiter, join } from 'node:path';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import type { AgentSession, Agents, SessionRequest, SessionResult, Target } from '../../engine/session/ports.ts';
import { writeGuardShims } from '../git/guard-shims.ts';
import type { Environment } from '../process/child.ts';
import { platform } from '../process/platform.ts';
import type { ProcessTree, Supervisor } from '../process/supervisor.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import { PROFILES } from './invocation.ts';
import { runOverPipes } from './pipe.ts';
import { probeAgent, type ReadyAgent, resolveModel } from './probe.ts';
import type { SessionLaunch } from './transport.ts';

export interface AgentPoolOptions {
  settings: Settings;
  workspace: string;
  tasksFile: string;
  output: OutputOptions;
  supervisor: Supervisor;
  attended: boolean;
}

/** The agents of one launch. Each is probed once, when it is first named. */
export class AgentPool implements Agents {
  private readonly probed = new Map<AgentName, Promise<ReadyAgent>>();
  private guardFolder: string | undefined;

  constructor(private readonly place: AgentPoolOptions) {}

  async resolve({ agent, model }: Target, signal: AbortSignal): Promise<Target> {
    const { models } = await this.ready(agent, signal);
    return { agent, model: model !== null && models ? resolveModel(model, models).id : model };
  }

  start(request: SessionRequest, signal: AbortSignal): AgentSession {
    const processTree = this.place.supervisor.newProcessTree();
    const afterwards: (() => void)[] = [];
    return {
      result: this.run(request, processTree, signal, afterwards),
      async close() {
        await processTree.end();
        for (const step of afterwards) step();
      },
    };
  }

  sharesQuota(one: Target, other: Target): boolean {
    const groupOf = PROFILES[one.agent].quota?.groupOf;
    return Boolean(
      groupOf && one.agent === other.agent && one.model && other.model && groupOf(one.model) === groupOf(other.model),
    );
  }

  async spentUntil(targets: Target[], signal: AbortSignal): Promise<(number | null)[]> {
    const resets = new Map<Target, number | null>();
    for (const agent of new Set(targets.map((target) => target.agent))) {
      const own = targets.filter((target) => target.agent === agent);
      const ask = (await this.ready(agent, signal)).asker(signal);
      const times = await PROFILES[agent].quota?.spentUntil(
        ask,
        own.map(({ model }) => model),
      );
      for (const [index, target] of own.entries()) resets.set(target, times?.[index] ?? null);
    }
    return targets.map((target) => resets.get(target) ?? null);
  }

  private ready(agent: AgentName, signal: AbortSignal): Promise<ReadyAgent> {
    const { settings, workspace, supervisor } = this.place;
    const ready = this.probed.get(agent) ?? probeAgent(agent, settings, workspace, supervisor, signal);
    this.probed.set(agent, ready);
    return ready;
  }

  private async run(
    request: SessionRequest,
    processTree: ProcessTree,
    signal: AbortSignal,
    afterwards: (() => void)[],
  ): Promise<SessionResult> {
    const { settings, tasksFile, output, attended } = this.place;
    const { workspace } = request;
    const { agent, model } = request.target;
    const { invocation, program, environment, models } = await this.ready(agent, signal);
    const { profile, interactive, promptInArguments } = invocation;
    const promptFile = join(output.folder, request.promptFile);
    const prompt =
      Buffer.byteLength(request.prompt) > (profile.maxPromptBytes ?? Number.POSITIVE_INFINITY)
        ? pointerTo(promptFile)
        : request.prompt;
    const argument = platform.fitsInArgument(program, prompt) ? prompt.replaceAll('\0', '') : pointerTo(promptFile);
    const call = { workspace, model, sandbox: settings.terminal.sandbox, timeoutMs: request.taskTimeoutMs };
    const launch: SessionLaunch = {
      ...{ request, program, prompt, processTree, output, signal },
      args: invocation.arguments(call, { prompt: argument, promptFile, tasksFile }),
      cwd: workspace,
      env: {
        ...(settings.git.guard && !request.mayUseGit ? this.guarded(environment) : environment),
        AGY_RUNNER_ROLE: request.role,
        AGY_RUNNER_TASK: request.taskId ?? undefined,
      },
      model: models?.find(({ id }) => id === model) ?? null,
      signInRemedy: profile.remedies.signIn,
      limitPatterns: settings.limits.limitPatterns,
      isConclusive: request.isConclusive,
    };
    if (!interactive)
      return runOverPipes(
        launch,
        profile.oneShot.read,
        promptInArguments ? '' : (profile.oneShot.input?.(prompt, launch.args) ?? prompt),
      );

    const { InteractiveTurn } = await import('./interactive.ts');
    signal.throwIfAborted();
    const turn = new InteractiveTurn(launch, interactive.cues, settings.timeout, attended);
    afterwards.push(() => turn.release());
    return turn.run();
  }

  private guarded(environment: Environment): Environment {
    this.guardFolder ??= writeGuardShims(this.place.output.folder, this.place.workspace);
    const name = Object.keys(environment).findLast((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
    return { ...environment, [name]: [this.guardFolder, environment[name]].filter(Boolean).join(delimiter) };
  }
}

const pointerTo = (file: string): string =>
  `Your instructions are too long to send here. Read all of the file ${file} and follow it exactly, down to how to end your reply.`;
