import { isAbsolute, resolve } from 'node:path';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
import type { Target } from '../../engine/session/ports.ts';
import type { Call, Profile } from './profile.ts';
import { agy } from './profiles/agy.ts';
import { claude } from './profiles/claude.ts';
import { codex } from './profiles/codex.ts';
import { custom } from './profiles/custom.ts';
import { gemini } from './profiles/gemini.ts';

export const PROFILES: Record<AgentName, Profile> = { agy, codex, gemini, claude, custom };

/** How the settings say that one agent is to be started. */
export interface Invocation {
  profile: Profile;
  program: string;
  /** Set in interactive mode. */
  interactive: Profile['interactive'];
  /** Whether the arguments carry the prompt, so that stdin does not. */
  promptInArguments: boolean;
  arguments(call: Call, placeholders: Record<string, string>): string[];
}

/** The program, mode and arguments in the settings are the main agent's. A fallback of another kind uses its profile's. */
export function invocationOf(agent: AgentName, settings: Settings, workspace: string): Invocation {
  const profile = PROFILES[agent];
  const own = agent === settings.terminal.agent ? settings.terminal : null;
  const program = own?.agentCommand ?? profile.program;
  if (program === null) {
    throw new UserError(
      `The ${agent} agent needs a program. Make it the main agent, and set terminal.agentCommand and terminal.oneShotArguments.`,
    );
  }
  const isInteractive = modeOf(agent, settings) === 'interactive';
  assertSupported(agent, isInteractive, settings);
  const interactive = isInteractive ? profile.interactive : undefined;
  const template = isInteractive ? null : (own?.oneShotArguments ?? null);
  const isRelativePath = /[\\/]/.test(program) && !isAbsolute(program);
  return {
    profile,
    program: isRelativePath ? resolve(workspace, program) : program,
    interactive,
    promptInArguments: template?.some((word) => /\{prompt(File)?\}/.test(word)) ?? false,
    arguments(call, placeholders) {
      const values = new Map(Object.entries({ ...placeholders, model: call.model ?? '', workspace: call.workspace }));
      const args = template ? expandArguments(template, values) : (interactive ?? profile.oneShot).arguments(call);
      return [...args, ...(own?.extraArguments ?? [])];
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
  const call = { workspace, model, timeoutMs, sandbox: settings.terminal.sandbox };
  return [invocation.program, ...invocation.arguments(call, { tasksFile })];
}

/** Every agent can do one-shot, so that choice holds for fallbacks too. */
function modeOf(agent: AgentName, { terminal }: Settings): Profile['defaultMode'] {
  if (terminal.executionMode === 'oneShot') return 'oneShot';
  if (terminal.executionMode !== null && agent === terminal.agent) return terminal.executionMode;
  return PROFILES[agent].defaultMode;
}

function assertSupported(agent: AgentName, isInteractive: boolean, { terminal, budget }: Settings): void {
  const profile = PROFILES[agent];
  if (isInteractive && !profile.interactive)
    throw new UserError(`The ${agent} agent has no interactive mode. Use --one-shot.`);
  if (terminal.sandbox && !profile.hasSandbox) {
    throw new UserError(
      `terminal.sandbox is on, but the runner cannot turn on a sandbox in the ${agent} agent. Turn it off.`,
    );
  }
  if (budget.maxTokens === null) return;
  const noTokens = `budget.maxTokens cannot be kept: ${agent} reports no tokens`;
  if (isInteractive) throw new UserError(`${noTokens} in interactive mode. Use --one-shot, or set budget.maxHours.`);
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
