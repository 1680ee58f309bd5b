import { isAbsolute, resolve } from 'node:path';
import type { AgentName, Settings } from '../../engine/config/schema.ts';
import { UserError } from '../../engine/errors.ts';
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
export function invocationOf(agent: AgentName, { terminal, budget }: Settings, workspace: string): Invocation {
  const profile = PROFILES[agent];
  const isMain = agent === terminal.agent;
  const own = isMain ? terminal : null;
  const program = own?.agentCommand ?? profile.program;
  if (program === null)
    throw new UserError(
      'The custom agent needs a program. Make it the main agent, and set terminal.agentCommand and terminal.oneShotArguments.',
    );
  const mode =
    (isMain || terminal.executionMode === 'oneShot' ? terminal.executionMode : null) ??
    (agent === 'agy' ? 'interactive' : 'oneShot');
  const interactive = mode === 'interactive' ? profile.interactive : undefined;
  if (mode === 'interactive' && !interactive)
    throw new UserError(`The ${agent} agent has no interactive mode. Use --one-shot.`);
  if (terminal.sandbox && !profile.hasSandbox)
    throw new UserError(
      `terminal.sandbox is on, but the runner cannot turn on a sandbox in the ${agent} agent. Turn it off.`,
    );
  if (budget.maxTokens !== null && (interactive || !profile.oneShot.read)) {
    throw new UserError(
      `budget.maxTokens cannot be kept: ${agent} reports no tokens${interactive ? ' in interactive mode. Use --one-shot, or' : '. Instead,'} set budget.maxHours.`,
    );
  }
  const template = interactive ? null : (own?.oneShotArguments ?? null);
  return {
    profile,
    program: /[\\/]/.test(program) && !isAbsolute(program) ? resolve(workspace, program) : program,
    interactive,
    promptInArguments: Boolean(template?.some((word) => /\{prompt(File)?\}/.test(word))),
    arguments(call, placeholders) {
      const values = new Map(Object.entries({ ...placeholders, model: call.model ?? '', workspace: call.workspace }));
      const args = template ? expandArguments(template, values) : (interactive ?? profile.oneShot).arguments(call);
      return [...args, ...(own?.extraArguments ?? [])];
    },
  };
}

/** One pass, a word at a time. A word that comes out empty is dropped, with the flag that it was the value of. */
function expandArguments(template: string[], values: Map<string, string>): string[] {
  const isUnset = (word: string | undefined): boolean =>
    values.get(/^(?:--[\w-]+=)?\{(\w+)\}$/.exec(word ?? '')?.[1] ?? '') === '';
  return template
    .filter(
      (word, index) =>
        !isUnset(word) &&
        !(/^-[\w-]+$/.test(word) && template[index + 1]?.startsWith('{') && isUnset(template[index + 1])),
    )
    .map((word) => word.replace(/\{(\w+)\}/g, (whole, name: string) => values.get(name) ?? whole));
}
