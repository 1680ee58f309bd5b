import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { asset } from '../../adapters/assets.ts';
import { CheckDetector } from '../../adapters/checks/detect.ts';
import { diagnoseAgents } from '../../adapters/diagnostics/doctor.ts';
import { checklistName, type Project } from '../../adapters/workspace/project.ts';
import { oneLine, plainText } from '../../engine/text/clean.ts';
import { showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { type Flags, loadProject } from '../project.ts';
import { diagnosisLines } from './doctor.ts';

const SAMPLE_TASKS = `# Tasks

Each box gets a fresh agent session, and is ticked when the runner has verified the work.
Replace these with your own.

- [ ] 1. Add a test for the most important behaviour that has none
  Lines under a task are its details, and the agent gets them too.
- [ ] 2. Describe how to run the tests in the README
`;

export default async function init(flags: Flags): Promise<number> {
  const isNew = flags.config !== undefined && !existsSync(flags.config);
  const project = loadProject(isNew ? { ...flags, config: undefined } : flags);
  const settingsFile = isNew
    ? resolve(flags.config ?? '')
    : (project.settingsFile ?? join(project.workspace, 'agy-runner.yaml'));
  const schema = pathToFileURL(asset('..', 'agy-runner.schema.json')).href;
  const settings = settingsFile.endsWith('.json')
    ? `${JSON.stringify({ $schema: schema }, null, 2)}\n`
    : settingsText(project, schema);
  printLines([
    create(settingsFile, settings),
    create(project.tasksFile, SAMPLE_TASKS),
    '',
    ...diagnosisLines(await diagnoseAgents(project, [])),
  ]);
  printLines(['', 'Next: edit the checklist, then see what would run with "agy-runner --dry-run".']);
  return 0;
}

function create(path: string, text: string): string {
  if (existsSync(path)) return plainText(`Kept ${path}`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
  return plainText(`Wrote ${path}`);
}

/** The checks are written as comments: naming them would switch off the detection of those that later tasks add. */
function settingsText(project: Project, schema: string): string {
  const checks = new CheckDetector(project.workspace, project.settings)
    .detect()
    .filter(({ stage }) => stage !== 'install');
  const entries = (checks.length > 0 ? checks : [{ name: 'test', command: 'make test', folder: '' }]).map(
    ({ name, command, folder }) => {
      const line = folder ? `${showCommand(['cd', folder])} && ${command}` : command;
      return `#     - { name: ${JSON.stringify(oneLine(name))}, command: ${JSON.stringify(oneLine(line, 1000))} }`;
    },
  );
  return `# yaml-language-server: $schema=${schema}
# Every setting is optional, and flags win over this file.

tasksFile: ${JSON.stringify(checklistName(project))}
# model: gemini-3.8-flash-high   # "agy models" lists them; unset, the agent's own

retry:
  maxRetries: 3   # attempts after the first

git:
  commit: false   # true: one commit for each verified task

# ${checks.length > 0 ? 'These checks were detected, and run without being named here.' : 'No checks were detected. They are sought again after each task.'} To choose your own:
# build:
#   commands:
${entries.join('\n')}
`;
}
