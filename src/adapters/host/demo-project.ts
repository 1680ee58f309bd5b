import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Script } from '../../../demo/simulator/script.ts';
import { git } from '../git/git.ts';
import { asset } from '../process/assets.ts';
import { platform } from '../process/platform.ts';

/** Writes a sample project into a new temporary folder, with the simulator as its agent. Returns its workspace. */
export function createDemoProject(sample: Record<string, string>, script: Script): string {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-runner-demo-')));
  const workspace = join(home, 'shop');
  const scriptFile = join(home, 'script.json');
  writeFileSync(scriptFile, JSON.stringify(script));
  const settings = {
    keepAwake: false,
    retry: { backoffBaseSeconds: 2 },
    terminal: { agentCommand: installSimulator(home), environmentVariables: { AGY_SIMULATOR_SCRIPT: scriptFile } },
  };
  const files = { ...sample, 'agy-runner.json': JSON.stringify(settings, null, 2) };
  for (const [name, text] of Object.entries(files)) {
    const path = join(workspace, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return workspace;
}

/** Makes the sample a repository of its own, whatever the user's git settings are. Its worktrees will lie beside it. */
export async function commitDemoProject(workspace: string): Promise<void> {
  const run = (...args: string[]): Promise<unknown> => git(workspace, args);
  await run('init', '--quiet', '--template=');
  const settings = {
    'user.name': 'agy-runner demo',
    'user.email': 'demo@example.com',
    'commit.gpgsign': 'false',
    'core.hooksPath': join(workspace, '.git', 'hooks'),
  };
  mkdirSync(settings['core.hooksPath'], { recursive: true });
  for (const [name, value] of Object.entries(settings)) await run('config', name, value);
  await run('add', '--all');
  await run('commit', '--quiet', '--message', 'Add the cart');
  process.env.XDG_STATE_HOME = dirname(workspace);
}

/** Returns the program that starts it. */
function installSimulator(folder: string): string {
  const shims = platform.shims('agy', [process.execPath, asset('agy-simulator.js')]);
  for (const [name, text] of Object.entries(shims)) writeFileSync(join(folder, name), text, { mode: 0o755 });
  return join(folder, Object.keys(shims).at(-1) ?? '');
}
