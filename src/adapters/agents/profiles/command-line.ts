// What the agents' command lines have in common.
import { UserError } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { AgentProgram, Call } from '../profile.ts';

export const modelFlag = ({ model }: Call): string[] => (model === null ? [] : ['--model', model]);

export async function askVersion(name: string, program: AgentProgram): Promise<string | null> {
  const { code, stdout, stderr, problem } = await program.run(['--version']);
  if (code === 0) return /\d+\.\d+[\w.-]*/.exec(stdout)?.[0] ?? null;
  throw new UserError(
    `"${name} --version" failed (${oneLine(stderr || problem || 'no answer')}). Reinstall it, or correct terminal.agentCommand.`,
  );
}
