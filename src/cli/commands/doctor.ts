import { type Diagnosis, diagnose } from '../../adapters/diagnostics/diagnosis.ts';
import { diagnoseProject } from '../../adapters/diagnostics/doctor.ts';
import { SecretKeeper } from '../../adapters/secrets/keeper.ts';
import type { Project } from '../../adapters/workspace/project.ts';
import { printJson, printLines } from '../../ui/plain/print.ts';
import { linesOf } from '../../ui/text/lines.ts';
import { bold, green, red, yellow } from '../../ui/text/style.ts';
import { type Flags, loadProject } from '../project.ts';

const MARKS = { ok: green('✓'), warning: yellow('!'), failed: red('✗') };

export default async function doctor(flags: Flags): Promise<number> {
  const config = await diagnose('config', () => {
    const { settingsFile, notices } = loadProject(flags);
    return notices.length > 0
      ? { warning: notices.join(' ') }
      : (settingsFile ?? 'no settings file; the defaults apply');
  });
  const checks = [config, ...(config.status === 'failed' ? [] : await diagnoseMasked(loadProject(flags)))];
  const ok = checks.every(({ status }) => status !== 'failed');
  if (flags.json) printJson({ version: 1, ok, checks });
  else printLines(diagnosisLines(checks));
  return ok ? 0 : 1;
}

async function diagnoseMasked(project: Project): Promise<Diagnosis[]> {
  const { mask } = new SecretKeeper(project.workspace, project.settings);
  return (await diagnoseProject(project)).map((diagnosis) => ({ ...diagnosis, detail: mask(diagnosis.detail) }));
}

export function diagnosisLines(checks: Diagnosis[]): string[] {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return checks.map(
    ({ name, status, detail }) =>
      `${MARKS[status]} ${bold(linesOf(name).join(' ').padEnd(width))}  ${linesOf(detail).join('\n    ')}`,
  );
}
