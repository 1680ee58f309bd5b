import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { SAMPLE_FILES, SAMPLE_SCRIPT } from '../../../demo/sample.ts';
import { asset } from '../../adapters/assets.ts';
import { platform } from '../../adapters/process/platform.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import type { Flags } from '../project.ts';
import { Runner } from './run.ts';

const NOTICE = 'The agent in this demo is simulated. The project, its tests, the checks and the verdicts are real.';

export default async function demo({ plain, json, quiet, verbose }: Flags): Promise<number> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-runner-demo-')));
  const workspace = join(home, 'shop');
  const script = join(home, 'script.json');
  const shims = platform.shims('agy', [process.execPath, asset('agy-simulator.js')]);
  const settings = {
    retry: { backoffBaseSeconds: 2 },
    terminal: {
      agentCommand: join(home, Object.keys(shims).at(-1) ?? ''),
      environmentVariables: { AGY_SIMULATOR_SCRIPT: script },
    },
  };
  for (const [name, text] of Object.entries(shims)) writeFileSync(join(home, name), text, { mode: 0o755 });
  writeFileSync(script, JSON.stringify(SAMPLE_SCRIPT));
  for (const [name, text] of Object.entries({
    ...SAMPLE_FILES,
    'agy-runner.json': JSON.stringify(settings, null, 2),
  })) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), text);
  }
  const about = { agentNote: 'simulated', notice: NOTICE, command: showCommand(['agy-runner', '-w', workspace]) };
  const code = await new Runner({ workspace, plain, json, quiet, verbose }, about).run();
  if (!json) printLines(['', NOTICE, `To look around: ${showCommand(['agy-runner', 'attach', '-w', workspace])}`]);
  return code;
}
