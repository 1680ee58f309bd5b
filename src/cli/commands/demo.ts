import { createDemoProject } from '../../adapters/samples/demo-project.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { Flags } from '../project.ts';
import { Runner } from './run.ts';

const NOTICE = 'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';

export default async function demo({ plain, json, quiet, verbose }: Flags): Promise<number> {
  const workspace = createDemoProject();
  const about = { agentNote: 'simulated', notice: NOTICE, command: showCommand(['agy-runner', '-w', workspace]) };
  const code = await new Runner({ workspace, plain, json, quiet, verbose }, about).run();
  if (!json) printLines(['', NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return code;
}
