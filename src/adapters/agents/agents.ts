import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { AgentName } from '../../engine/config/schema.ts';
import type { AgentSession, Agents, SessionRequest, SessionResult, Target } from '../../engine/session/ports.ts';
import { writeGuardShims } from '../git/guard-shims.ts';
import type { Environment } from '../process/child.ts';
import { platform } from '../process/platform.ts';
import type { ProcessTree } from '../process/supervisor.ts';
import { createTemporaryFolder, removeFolder } from '../store/folders.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import { PROFILES } from './invocation.ts';
import { resolveModel } from './models.ts';
import { runOverPipes } from './pipe/pipe.ts';
import { type ProbeOptions, probeAgent, type ReadyAgent } from './probe.ts';
import type { SessionLaunch } from './transport.ts';

export interface AgentPoolOptions extends ProbeOptions {
  tasksFile: string;
  output: OutputOptions;
  /** Somebody is at the dashboard, who could answer a question on the agent's screen. */
  attended: boolean;
}

/** The agents of one launch. Each is probed once, when it is first named. */
export class AgentPool implements Agents {
  private readonly probed = new Map<AgentName, Promise<ReadyAgent>>();
  private guardFolder: string | undefined;

  constructor(private readonly options: AgentPoolOptions) {}

  async resolve({ agent, model }: Target, signal: AbortSignal): Promise<Target> {
    const { models } = await this.ready(agent, signal);
    return { agent, model: model !== null && models ? resolveModel(model, models).id : model };
  }

  start(request: SessionRequest, signal: AbortSignal): AgentSession {
    const processTree = this.options.supervisor.newProcessTree();
    const { workspace } = request;
    if (workspace !== null) {
      return { result: this.run(request, workspace, processTree, signal), close: () => processTree.end() };
    }
    const home = createTemporaryFolder('session');
    const emptyFolder = join(home, 'empty');
    mkdirSync(emptyFolder);
    return {
      result: this.run(request, emptyFolder, processTree, signal),
      close: () => processTree.end().finally(() => removeFolder(home)),
    };
  }

  sharesQuota(one: Target, other: Target): boolean {
    const { quota } = PROFILES[one.agent];
    if (!quota || one.agent !== other.agent || !one.model || !other.model) return false;
    return quota.groupOf(one.model) === quota.groupOf(other.model);
  }

  async spentUntil(targets: Target[], signal: AbortSignal): Promise<(number | null)[]> {
    const resets = new Map<Target, number | null>();
    for (const agent of new Set(targets.map((target) => target.agent))) {
      const own = targets.filter((target) => target.agent === agent);
      const models = own.map(({ model }) => model);
      const ready = await this.ready(agent, signal);
      const times = await ready.spentUntil(models, signal);
      for (const [index, target] of own.entries()) resets.set(target, times[index] ?? null);
    }
    return targets.map((target) => resets.get(target) ?? null);
  }

  private ready(agent: AgentName, signal: AbortSignal): Promise<ReadyAgent> {
    const ready = this.probed.get(agent) ?? probeAgent(agent, this.options, signal);
    this.probed.set(agent, ready);
    return ready;
  }

  private async run(
    request: SessionRequest,
    workspace: string,
    processTree: ProcessTree,
    signal: AbortSignal,
  ): Promise<SessionResult> {
    const { settings, tasksFile, output, attended } = this.options;
    const { target } = request;
    const { invocation, path, environment, models } = await this.ready(target.agent, signal);
    const { profile, interactive } = invocation;

    const promptFile = join(output.folder, request.promptFile);
    const wouldBeCut = Buffer.byteLength(request.prompt) > (profile.maxPromptBytes ?? Number.POSITIVE_INFINITY);
    const prompt = wouldBeCut ? pointerTo(promptFile) : request.prompt;
    const promptArgument = platform.fitsInArgument(path, prompt) ? prompt.replaceAll('\0', '') : pointerTo(promptFile);
    const args = invocation.arguments(
      { workspace, model: target.model, sandbox: settings.terminal.sandbox, timeoutMs: request.taskTimeoutMs },
      { prompt: promptArgument, promptFile, tasksFile },
    );
    const launch: SessionLaunch = {
      request,
      profile,
      prompt,
      spec: { argv: [path, ...args], cwd: workspace, env: this.sessionEnvironment(environment, request) },
      model: models?.find(({ id }) => id === target.model) ?? null,
      limitPatterns: settings.limits.limitPatterns,
      isConclusive: request.isConclusive,
      processTree,
      output,
      signal,
    };

    if (interactive) {
      // The terminal emulator is large, and a one-shot run never needs it.
      const { runInPty } = await import('./pty/interactive.ts');
      return runInPty(launch, { cues: interactive.cues, timeout: settings.timeout, attended });
    }
    if (invocation.promptInArguments) return runOverPipes(launch, '');
    return runOverPipes(launch, profile.oneShot.input?.(prompt, args) ?? prompt);
  }

  private sessionEnvironment(
    environment: Environment,
    { role, taskId, lane, mayUseGit, writes }: SessionRequest,
  ): Environment {
    const isGuarded = this.options.settings.git.guard && !mayUseGit;
    return {
      ...(isGuarded ? this.withGitGuard(environment) : environment),
      AGY_RUNNER_ROLE: role,
      AGY_RUNNER_TASK: taskId ?? undefined,
      AGY_RUNNER_LANE: String(lane),
      AGY_RUNNER_OUTPUT: writes,
    };
  }

  private withGitGuard(environment: Environment): Environment {
    this.guardFolder ??= writeGuardShims(this.options.output.folder, this.options.workspace);
    // Windows spells it Path.
    const name = Object.keys(environment).findLast((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
    return { ...environment, [name]: [this.guardFolder, environment[name]].filter(Boolean).join(delimiter) };
  }
}

const pointerTo = (file: string): string =>
  `Your instructions are too long to send here. Read all of the file ${file} and follow it exactly, down to how to end your reply.`;
