// What the agents' command lines have in common.
import { join } from 'node:path';
import { UserError } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { Environment } from '../../process/child.ts';
import { homeOf } from '../../sandbox/home-folders.ts';
import type { AgentProgram, Call } from '../profile.ts';

export const modelFlag = ({ model }: Call): string[] => (model === null ? [] : ['--model', model]);

export const resumeFlag = ({ conversation }: Call): string[] =>
  conversation === null ? [] : ['--resume', conversation];

export const inHome = (environment: Environment, path: string): string => join(homeOf(environment), path);

export async function askVersion(name: string, program: AgentProgram): Promise<string | null> {
  const { code, stdout, stderr, problem } = await program.run(['--version']);
  if (code === 0) return /\d+\.\d+[\w.-]*/.exec(stdout)?.[0] ?? null;
  throw new UserError(
    `"${name} --version" failed (${oneLine(stderr || problem || 'no answer')}). Reinstall it, or correct terminal.agentCommand.`,
  );
}
