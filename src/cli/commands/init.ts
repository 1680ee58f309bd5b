import { diagnoseAgents } from '../../adapters/diagnostics/doctor-agents.ts';
import { missingSettingsFile, writeStarterFiles } from '../../adapters/samples/starter-files.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { type Flags, loadProject } from '../project.ts';
import { diagnosisLines } from './doctor.ts';

export default async function init(flags: Flags): Promise<number> {
  const newSettingsFile = missingSettingsFile(flags.config);
  const project = loadProject(newSettingsFile ? { ...flags, config: undefined } : flags);
  const files = writeStarterFiles(project, newSettingsFile);
  printLines([
    ...files.map(({ path, isNew }) => plainText(`${isNew ? 'Wrote' : 'Kept'} ${path}`)),
    '',
    ...diagnosisLines(await diagnoseAgents(project, [])),
    '',
    'Next: edit the checklist, then see what would run with "agy-runner --dry-run".',
  ]);
  return 0;
}
