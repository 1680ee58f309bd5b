import { diagnoseAgents } from '../../adapters/diagnostics/doctor-agents.ts';
import { missingSettingsFile, writeStarterFiles } from '../../adapters/samples/starter-files.ts';
import { plainText } from '../../engine/text/clean.ts';
import { printLines } from '../../ui/plain/print.ts';
import { askForGoal } from '../choose-plan.ts';
import { type Flags, loadProject } from '../project.ts';
import { diagnosisLines } from './doctor.ts';

export default async function init(flags: Flags): Promise<number> {
  const newSettingsFile = missingSettingsFile(flags.config);
  const existing = newSettingsFile ? { ...flags, config: undefined } : flags;
  const project = loadProject(existing);
  const goal = await askForGoal(existing, 'Press Enter for a sample checklist instead.');
  const files = writeStarterFiles(project, newSettingsFile, goal === '');
  printLines(files.map(({ path, isNew }) => plainText(`${isNew ? 'Wrote' : 'Kept'} ${path}`)));
  if (goal !== '') {
    const { fromGoal } = await import('../from-goal.ts');
    const typed = [...process.argv.slice(2).filter((word) => word !== 'init'), '--goal', goal];
    return fromGoal({ ...flags, typed }, { goal, runs: true });
  }
  printLines([
    '',
    ...diagnosisLines(await diagnoseAgents(project, [])),
    '',
    'Next: edit the checklist, then see what would run with "agy-runner --dry-run".',
  ]);
  return 0;
}
