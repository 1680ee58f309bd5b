import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Script } from '../../../demo/simulator/script.ts';
import { checklistName, type Project } from '../../engine/checklist/project.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { showCommand } from '../../engine/text/format.ts';
import { CheckDetector } from '../checks/detect.ts';
import { git } from '../git/git.ts';
import { asset } from '../process/assets.ts';
import { platform } from '../process/platform.ts';

const MAX_COMMAND_CHARACTERS = 1000;
const EXAMPLE_CHECK = { name: 'test', command: 'make test', folder: '' };

const SAMPLE_TASKS = `# Tasks

Each box gets a fresh agent session, and is ticked when the runner has verified the work.
Replace these with your own.

- [ ] 1. Add a test for the most important behaviour that has none
  Lines under a task are its details, and the agent gets them too.
- [ ] 2. Describe how to run the tests in the README
`;

export interface StarterFile {
  path: string;
  /** False if it was there already, and has been left alone. */
  isNew: boolean;
}

/** Writes the settings and, if `withSample`, a checklist, where they are missing. */
export function writeStarterFiles(
  project: Project,
  newSettingsFile: string | null,
  withSample: boolean,
): StarterFile[] {
  const settingsFile = newSettingsFile ?? project.settingsFile ?? join(project.workspace, 'agy-runner.yaml');
  const schema = pathToFileURL(asset('..', 'agy-runner.schema.json')).href;
  const settings = settingsFile.endsWith('.json') ? jsonSettings(schema) : yamlSettings(project, schema, withSample);
  const files = [createIfMissing(settingsFile, settings)];
  return withSample ? [...files, createIfMissing(project.tasksFile, SAMPLE_TASKS)] : files;
}

/** The full path of a settings file that the user named and that does not exist yet. */
export const missingSettingsFile = (named: string | undefined): string | null =>
  named !== undefined && !existsSync(named) ? resolve(named) : null;

function createIfMissing(path: string, text: string): StarterFile {
  if (existsSync(path)) return { path, isNew: false };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  return { path, isNew: true };
}

const jsonSettings = (schema: string): string => `${JSON.stringify({ $schema: schema }, null, 2)}\n`;

/** The checks are written as comments: naming them would switch off the detection of those that later tasks add. */
function yamlSettings(project: Project, schema: string, namesChecklist: boolean): string {
  const detected = new CheckDetector(project.workspace, project.settings).detect();
  const checks = detected.filter(({ stage }) => stage !== 'install');
  const entries = checks.length > 0 ? checks.map(commandEntry) : [commandEntry(EXAMPLE_CHECK)];
  const aboutChecks =
    checks.length > 0
      ? 'These checks were detected, and run without being named here.'
      : 'No checks were detected. They are sought again after each task.';
  return `# yaml-language-server: $schema=${schema}
# Every setting is optional, and flags win over this file.

${namesChecklist ? '' : '# '}tasksFile: ${JSON.stringify(checklistName(project))}
# model: gemini-3.8-flash-high   # "agy models" lists them; unset, the agent's own

retry:
  maxRetries: 3   # attempts after the first

git:
  commit: false   # true: one commit for each verified task

# ${aboutChecks} To choose your own:
# build:
#   commands:
${entries.join('\n')}
`;
}

function commandEntry({ name, command, folder }: typeof EXAMPLE_CHECK): string {
  const line = folder ? `${showCommand(['cd', folder])} && ${command}` : command;
  const quotedName = JSON.stringify(oneLine(name));
  const quotedCommand = JSON.stringify(oneLine(line, MAX_COMMAND_CHARACTERS));
  return `#     - { name: ${quotedName}, command: ${quotedCommand} }`;
}

/** Writes a sample project into a new temporary folder, with the simulator as its agent. Returns its workspace. */
export function createDemoProject(sample: Record<string, string>, script: Script): string {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'agy-runner-demo-')));
  const workspace = join(home, 'shop');
  // The simulator keeps notes beside its script.
  const scriptFile = join(home, 'simulator', 'script.json');
  mkdirSync(dirname(scriptFile));
  writeFileSync(scriptFile, JSON.stringify(script));
  const settings = {
    keepAwake: false,
    sandbox: { allowWrite: [dirname(scriptFile)] },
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
