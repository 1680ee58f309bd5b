import { isAbsolute, resolve } from 'node:path';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
import type { Target } from '../../engine/session/ports.ts';
import type { Environment } from '../process/child.ts';
import type { AgentFiles } from '../sandbox/sandbox.ts';
import type { Call, Mode, Profile } from './profile.ts';
import { agy } from './profiles/agy.ts';
import { AGY_NOTICE_START } from './profiles/agy-failures.ts';
import { claude } from './profiles/claude.ts';
import { codex } from './profiles/codex.ts';
import { gemini } from './profiles/gemini.ts';
import { filesOfKnownProgram } from './profiles/known-programs.ts';

/** Any program: its arguments come from the settings, and what it prints is its reply. */
const custom: Profile = {
  program: null,
  credentials: () => null,
  hasOwnSandbox: false,
  ownFiles: () => ({ folders: [] }),
  provider: null,
  remedies: { install: 'Install it', signIn: 'Sign in to the agent, or list its key in terminal.passEnvironment.' },
  // It is often a script around one of these.
  failures: [...new Set([agy, claude, codex, gemini].flatMap((profile) => profile.failures))],
  reportsErrors: false,
  probe: async () => ({ version: null, models: null, signIn: 'not checked for a custom agent' }),
  defaultMode: 'oneShot',
  oneShot: { arguments: (call) => call.extraArguments, stream: null },
};

/** Any program that speaks the Agent Client Protocol. The settings give its command. */
const acp: Profile = {
  ...custom,
  reportsErrors: true,
  probe: async () => ({ version: null, models: null, signIn: 'the first session will tell' }),
  defaultMode: 'acp',
  // It may be agy.
  acp: { arguments: (call) => call.extraArguments, noticeStart: AGY_NOTICE_START },
};

export const PROFILES: Record<AgentName, Profile> = { agy, codex, gemini, claude, acp, custom };

/** How the settings say that one agent is to be started. */
export interface Invocation {
  profile: Profile;
  program: string;
  /** Set in interactive mode. */
  interactive: Profile['interactive'];
  /** Set if it is driven over the Agent Client Protocol. */
  acp: Profile['acp'];
  extraArguments: string[];
  /** The user's own arguments have no place for a conversation's id. */
  hasOwnArguments: boolean;
  /** Whether the arguments carry the prompt, so that stdin does not. */
  promptInArguments: boolean;
  ownFiles(environment: Environment): AgentFiles;
  arguments(call: Omit<Call, 'extraArguments' | 'sandbox'>, placeholders: Record<string, string>): string[];
}

/** The program, mode and arguments in the settings are the main agent's. A fallback of another kind uses its profile's. */
export function invocationOf(agent: AgentName, settings: Settings, workspace: string): Invocation {
  const profile = PROFILES[agent];
  const own = agent === settings.terminal.agent ? settings.terminal : null;
  const program = own?.agentCommand ?? profile.program;
  if (program === null) {
    const itsArguments = agent === 'acp' ? 'extraArguments' : 'oneShotArguments';
    const remedy = own
      ? `Set terminal.agentCommand, and give any arguments in terminal.${itsArguments}.`
      : 'Only the main agent can be given one, in terminal.agentCommand.';
    throw new UserError(`The ${agent} agent needs a program. ${remedy}`);
  }
  const mode = modeOf(agent, settings);
  assertSupported(agent, mode, settings);
  const interactive = mode === 'interactive' ? profile.interactive : undefined;
  const overAcp = mode === 'acp' ? profile.acp : undefined;
  const template = mode === 'oneShot' ? (own?.oneShotArguments ?? null) : null;
  const extraArguments = own?.extraArguments ?? [];
  // An agent's own sandbox does not start inside another.
  const sandbox = settings.terminal.sandbox && settings.sandbox.enabled !== true;
  const isRelativePath = /[\\/]/.test(program) && !isAbsolute(program);
  return {
    profile,
    program: isRelativePath ? resolve(workspace, program) : program,
    interactive,
    acp: overAcp,
    extraArguments,
    hasOwnArguments: template !== null,
    promptInArguments: template?.some((word) => /\{prompt(File)?\}/.test(word)) ?? false,
    ownFiles: (environment) =>
      profile.program === null
        ? filesOfKnownProgram([program, ...extraArguments], environment)
        : profile.ownFiles(environment),
    arguments(call, placeholders) {
      const values = new Map(Object.entries({ ...placeholders, model: call.model ?? '', workspace: call.workspace }));
      if (template) return [...expandArguments(template, values), ...extraArguments];
      return (interactive ?? overAcp ?? profile.oneShot).arguments({ ...call, sandbox, extraArguments });
    },
  };
}

/** The command that a session would get, with the placeholders for its prompt left standing. */
export function commandToShow(
  { agent, model }: Target,
  session: { settings: Settings; workspace: string; tasksFile: string; timeoutMs: number },
): string[] {
  const { settings, workspace, tasksFile, timeoutMs } = session;
  const invocation = invocationOf(agent, settings, workspace);
  const call = { workspace, model, timeoutMs, conversation: null, restrictions: null };
  return [invocation.program, ...invocation.arguments(call, { tasksFile })];
}

/** The choice of one-shot holds for fallbacks too, since every agent with a profile of its own can do that. */
function modeOf(agent: AgentName, { terminal }: Settings): Mode {
  const { executionMode } = terminal;
  const isChosen = executionMode !== null && (executionMode === 'oneShot' || agent === terminal.agent);
  return isChosen && agent !== 'acp' ? executionMode : PROFILES[agent].defaultMode;
}

function assertSupported(agent: AgentName, mode: Mode, { terminal, budget, modelConfig }: Settings): void {
  const profile = PROFILES[agent];
  if (mode === 'interactive' && !profile.interactive)
    throw new UserError(`The ${agent} agent has no interactive mode. Use --one-shot.`);
  if (mode === 'acp' && !profile.acp) {
    throw new UserError(
      `--acp is for agy and Gemini CLI. To speak ACP to another program, use --agent acp and set terminal.agentCommand.`,
    );
  }
  if (modelConfig.fallbackModels === 'auto' && agent === terminal.agent && !profile.fallbacks) {
    throw new UserError(
      `modelConfig.fallbackModels: auto chooses among agy's models, and the agent is ${agent}. List the models instead.`,
    );
  }
  if (terminal.sandbox && !profile.hasOwnSandbox) {
    throw new UserError(
      `terminal.sandbox is on, but the runner cannot turn on a sandbox in the ${agent} agent. Turn it off.`,
    );
  }
  if (budget.maxTokens === null) return;
  const noTokens = `budget.maxTokens cannot be kept: ${agent} reports no tokens`;
  if (mode === 'acp' && !profile.acp?.reportsTokens)
    throw new UserError(`${noTokens} over ACP. Instead, set budget.maxHours.`);
  if (mode === 'interactive' && !profile.interactive?.conversations)
    throw new UserError(`${noTokens} in interactive mode. Use --one-shot, or set budget.maxHours.`);
  if (!profile.oneShot.stream) throw new UserError(`${noTokens}. Instead, set budget.maxHours.`);
}

/** One pass, a word at a time. A word that comes out empty is dropped, with the flag that it was the value of. */
function expandArguments(template: string[], values: Map<string, string>): string[] {
  const isEmptyValue = (word = ''): boolean => values.get(/^\{(\w+)\}$/.exec(word)?.[1] ?? '') === '';
  const isDropped = (word: string, index: number): boolean => {
    const isFlag = /^-[\w-]+$/.test(word);
    return isFlag ? isEmptyValue(template[index + 1]) : isEmptyValue(word.replace(/^--[\w-]+=/, ''));
  };
  return template
    .filter((word, index) => !isDropped(word, index))
    .map((word) => word.replace(/\{(\w+)\}/g, (whole, name: string) => values.get(name) ?? whole));
}
