import { makeRulesOf } from '../../../engine/verify/scripts.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

/** Only targets whose names say what they do: the default one might deploy. */
const CHECKS: (Omit<CheckDraft, 'argv'> & { targets: string[] })[] = [
  { stage: 'build', targets: ['build', 'all'] },
  { stage: 'test', targets: ['test', 'check'] },
  { stage: 'lint', name: 'typecheck', targets: ['typecheck', 'type-check'] },
  { stage: 'lint', targets: ['lint'] },
];

export const make: Toolchain = {
  name: 'make',
  manifest: /^(GNU)?[mM]akefile$/,
  detect: (folder) =>
    CHECKS.flatMap(({ targets, ...check }): CheckDraft[] => {
      const targetIn = (where: Folder): string | undefined => targets.find((name) => rulesOf(`make ${name}`, where));
      const target = folder.above.some(targetIn) ? undefined : targetIn(folder);
      return target ? [{ ...check, argv: ['make', target] }] : [];
    }),

  scriptOf: (command, folder) => (/^make (?:-s )?[\w-]+$/.test(command) ? rulesOf(command, folder) : undefined),
};

function rulesOf(command: string, folder: Folder): { file: string; text: string } | undefined {
  const file = ['GNUmakefile', 'makefile', 'Makefile'].find(folder.has);
  const text = file === undefined ? null : makeRulesOf(command, folder.read(file));
  return file === undefined || text === null ? undefined : { file, text };
}
