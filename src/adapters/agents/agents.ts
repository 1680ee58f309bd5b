import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentName } from '../../engine/config/schema.ts';
import type {
  AgentSession,
  Agents,
  Continuation,
  SessionRequest,
  SessionResult,
  Target,
} from '../../engine/session/ports.ts';
import { writeGuardShims } from '../git/guard-shims.ts';
import { type Environment, withFirstOnPath } from '../process/child.ts';
import { diagnostics } from '../process/diagnostics.ts';
import { platform } from '../process/platform.ts';
import type { ProcessTree } from '../process/supervisor.ts';
import { credentialsInHome } from '../sandbox/home-folders.ts';
import { createTemporaryFolder, removeFolder } from '../store/folders.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import type { OpenedWorkspace } from '../workspace/workspace.ts';
import { keepAgentEvidence } from './agent-evidence.ts';
import type { Invocation } from './invocation.ts';
import { PROFILES } from './invocation.ts';
import { resolveModel } from './models.ts';
import { runOverPipes } from './pipe/pipe.ts';
import { plainPathTo } from './plain-path.ts';
import { type ProbeOptions, probeAgent, type ReadyAgent } from './probe.ts';
import type { Profile, Restrictions } from './profile.ts';
import type { SessionLaunch } from './transport.ts';

/** The longest that one agent's sign-in holds up the next one's start. */
const MAX_SIGN_IN_MS = 5000;

export interface AgentPoolOptions extends ProbeOptions {
  /** Those that have been probed already. More are added. */
  probed: Map<AgentName, Promise<ReadyAgent>>;
  tasksFile: string;
  output: OutputOptions;
  /** Whether somebody is at a dashboard, who could answer a question on the agent's screen. */
  isWatched(): boolean;
  /** The project's files of credentials, named from its top. */
  secretFiles: string[];
  /** The workspaces that sessions are given, by lane. */
  lanes: Pick<OpenedWorkspace, 'environmentOf' | 'caches'>[];
}

/** One start of an agent. A session takes a second if the agent does not know the conversation that was to go on. */
interface Start {
  workspace: string;
  continuation: Continuation | null;
  /** Where it may leave evidence. */
  evidence: string | undefined;
  processTree: ProcessTree;
  signal: AbortSignal;
}

/** The agents of one launch. Each is probed once, when it is first named. */
export class AgentPool implements Agents {
  private guardFolder: string | undefined;
  private lastSignIn: Promise<void> = Promise.resolve();

  constructor(private readonly options: AgentPoolOptions) {}

  async resolve({ agent, model }: Target, signal: AbortSignal): Promise<Target> {
    const { models } = await this.ready(agent, signal);
    return { agent, model: model !== null && models ? resolveModel(model, models).id : model };
  }

  async fallbacksFor({ agent, model }: Target, signal: AbortSignal): Promise<Target[]> {
    const { models } = await this.ready(agent, signal);
    return PROFILES[agent].fallbacks?.(models ?? [], model).map((id) => ({ agent, model: id })) ?? [];
  }

  start(request: SessionRequest, signal: AbortSignal): AgentSession {
    const { supervisor, output } = this.options;
    const home = createTemporaryFolder('session');
    const forgetHome = supervisor.removeIfKilled(home);
    const workspace = request.workspace ?? join(home, 'empty');
    const evidence = request.evidenceFolder === null ? undefined : join(home, 'evidence');
    if (request.workspace === null) mkdirSync(workspace);
    if (evidence) mkdirSync(evidence);
    let processTree = supervisor.newProcessTree();
    const run = async (continuation: Continuation | null): Promise<SessionResult> => {
      const result = await this.run(request, { workspace, continuation, evidence, processTree, signal });
      if (result !== 'unknownConversation') return result;
      diagnostics.info({ conversation: continuation?.conversation }, 'conversation not known');
      await processTree.end();
      signal.throwIfAborted();
      processTree = supervisor.newProcessTree();
      return run(null);
    };
    return {
      result: run(request.continuation),
      async close() {
        try {
          await processTree.end();
          return evidence && request.evidenceFolder ? keepAgentEvidence(evidence, request.evidenceFolder, output) : [];
        } finally {
          removeFolder(home);
          forgetHome();
        }
      },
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
      const onSignedIn = await this.turnToSignIn(PROFILES[agent], signal);
      const times = await ready.spentUntil(models, signal).finally(onSignedIn);
      for (const [index, target] of own.entries()) resets.set(target, times[index] ?? null);
    }
    return targets.map((target) => resets.get(target) ?? null);
  }

  private ready(agent: AgentName, signal: AbortSignal): Promise<ReadyAgent> {
    const ready = this.options.probed.get(agent) ?? probeAgent(agent, this.options, signal);
    this.options.probed.set(agent, ready);
    return ready;
  }

  private async run(request: SessionRequest, start: Start): Promise<SessionResult | 'unknownConversation'> {
    const { settings, tasksFile, output, sandbox } = this.options;
    const { evidence, processTree, signal } = start;
    const { target } = request;
    const ready = await this.ready(target.agent, signal);
    const { invocation, path, environment, models } = ready;
    const { profile } = invocation;
    const continuation = start.continuation && canCarryOn(ready, start.continuation) ? start.continuation : null;
    const workspace = profile.needsPlainPath ? plainPathTo(start.workspace) : start.workspace;
    const lane = this.options.lanes[request.lane];
    if (!lane) throw new Error(`the run has no lane ${request.lane}`);

    const promptFile = join(output.folder, request.promptFile);
    const wanted = (continuation?.prompt ?? request.prompt).replaceAll(start.workspace, () => workspace);
    const wouldBeCut = Buffer.byteLength(wanted) > (profile.maxPromptBytes ?? Number.POSITIVE_INFINITY);
    const prompt = wouldBeCut ? pointerTo(promptFile) : wanted;
    const promptArgument = platform.fitsInArgument(path, prompt) ? prompt.replaceAll('\0', '') : pointerTo(promptFile);
    const call = {
      workspace,
      model: target.model,
      timeoutMs: request.taskTimeoutMs,
      conversation: continuation?.conversation ?? null,
      restrictions: this.restrictionsOf(request, [workspace, start.workspace], environment),
    };
    const args = invocation.arguments(call, { prompt: promptArgument, promptFile, tasksFile });
    const { writes, mayUseGit } = request;
    const ownFiles = invocation.ownFiles(environment);
    const own = { ...ownFiles, files: [...(ownFiles.files ?? []), ...lane.caches] };
    const confinement = sandbox?.forAgent({
      workspace: start.workspace,
      own,
      writes: [writes, evidence].flatMap((path) => path ?? []),
      mayUseGit,
    });
    const env = {
      ...this.sessionEnvironment(lane.environmentOf(environment, 'session'), request),
      AGY_RUNNER_EVIDENCE: evidence,
    };
    const onSignedIn = await this.turnToSignIn(profile, signal);
    const launch: SessionLaunch = {
      onSignedIn,
      request,
      profile,
      prompt,
      continuation,
      spec: { argv: [path, ...args], cwd: workspace, env, confinement },
      model: models?.find(({ id }) => id === target.model) ?? null,
      limitPatterns: settings.limits.limitPatterns,
      isConclusive: request.isConclusive,
      processTree,
      output,
      signal,
    };

    const result = await this.converse(launch, invocation, args).finally(onSignedIn);
    return result === 'unknownConversation' ? result : withoutEarlierSessions(result, continuation, invocation);
  }

  private async converse(
    launch: SessionLaunch,
    invocation: Invocation,
    args: string[],
  ): Promise<SessionResult | 'unknownConversation'> {
    const { settings, isWatched } = this.options;
    const { profile, interactive, acp } = invocation;
    // The terminal emulator and the protocol's library are large, and most runs need only one transport.
    if (acp) return (await import('./acp/acp.ts')).runOverAcp(launch, settings.timeout.readyTimeoutSeconds * 1000);
    if (interactive) {
      const { runInPty } = await import('./pty/interactive.ts');
      return runInPty(launch, { cues: interactive.cues, timeout: settings.timeout, isWatched });
    }
    if (invocation.promptInArguments) return runOverPipes(launch, '');
    return runOverPipes(launch, profile.oneShot.input?.(launch.prompt, args) ?? launch.prompt);
  }

  /** Resolves when the agent may start, with what to call once it is past its sign-in. */
  private async turnToSignIn({ signsInAlone }: Profile, signal: AbortSignal): Promise<() => void> {
    if (!signsInAlone) return () => {};
    const before = this.lastSignIn;
    let onSignedIn = (): void => {};
    const signedIn = new Promise<void>((resolve) => {
      onSignedIn = resolve;
    });
    this.lastSignIn = before.then(() => Promise.race([signedIn, sleep(MAX_SIGN_IN_MS, undefined, { ref: false })]));
    await before;
    if (signal.aborted) onSignedIn();
    signal.throwIfAborted();
    return onSignedIn;
  }

  /** `folders` are the paths by which the agent can reach its workspace. */
  private restrictionsOf(request: SessionRequest, folders: string[], environment: Environment): Restrictions {
    const { settings, secretFiles } = this.options;
    const ofProject = secretFiles
      .filter((path) => !request.mayOpenSecretFile(path))
      .flatMap((path) => [...new Set(folders)].map((folder) => join(folder, path)));
    return {
      environment,
      isReadOnly: request.isReadOnly,
      hasProject: request.workspace !== null,
      mayUseGit: request.mayUseGit || !settings.git.guard,
      secretFiles: [...ofProject, ...credentialsInHome(environment).filter(existsSync)],
    };
  }

  private sessionEnvironment(
    environment: Environment,
    { role, taskId, mayUseGit, writes }: SessionRequest,
  ): Environment {
    const isGuarded = this.options.settings.git.guard && !mayUseGit;
    return {
      ...(isGuarded ? this.withGitGuard(environment) : environment),
      AGY_RUNNER_ROLE: role,
      AGY_RUNNER_TASK: taskId ?? undefined,
      AGY_RUNNER_OUTPUT: writes,
    };
  }

  private withGitGuard(environment: Environment): Environment {
    this.guardFolder ??= writeGuardShims(this.options.output.folder, this.options.workspace);
    return withFirstOnPath(environment, this.guardFolder);
  }
}

function canCarryOn({ invocation, environment }: ReadyAgent, { conversation }: Continuation): boolean {
  const { profile, interactive, acp, hasOwnArguments } = invocation;
  if (acp) return true;
  // The id is the agent's text, and is about to be an argument.
  if (!/^\w[\w.:-]*$/.test(conversation)) return false;
  if (interactive) return interactive.conversations?.exists(environment, conversation) ?? false;
  return !hasOwnArguments && profile.oneShot.countsTokensOf !== undefined;
}

/** An agent's cost, and for most agents its tokens, are those of the whole conversation so far. */
function withoutEarlierSessions(
  result: SessionResult,
  continuation: Continuation | null,
  { profile, interactive, acp }: Invocation,
): SessionResult {
  if (!continuation || result.conversation !== continuation.conversation) return result;
  // A total that has fallen has begun again from zero.
  const less = (total: number | null, earlier: number): number | null =>
    total !== null && total >= earlier ? total - earlier : total;
  const areTokensTotal = interactive !== undefined || (!acp && profile.oneShot.countsTokensOf === 'conversation');
  const tokens = areTokensTotal ? less(result.tokens, continuation.soFar.tokens) : result.tokens;
  const usage = tokens === result.tokens ? result.usage : undefined;
  return { ...result, tokens, usage, costUsd: less(result.costUsd, continuation.soFar.costUsd) };
}

const pointerTo = (file: string): string =>
  `Your instructions are too long to send here. Read all of the file ${file} and follow it exactly, down to how to end your reply.`;
