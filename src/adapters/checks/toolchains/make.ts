import { escapeRegExp } from '../../../engine/text/clean.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

/** Only targets whose names say what they do: the default one might deploy. */
const TARGETS = { build: ['build', 'all'], test: ['test', 'check'] };

export const make: Toolchain = {
  name: 'make',
  manifest: /^(GNU)?[mM]akefile$/,
  detect: (folder) =>
    (['build', 'test'] as const).flatMap((stage): CheckDraft[] => {
      const targetIn = (where: Folder): string | undefined => TARGETS[stage].find((name) => ruleOf(where, name));
      const target = folder.above.some(targetIn) ? undefined : targetIn(folder);
      return target ? [{ stage, argv: ['make', target] }] : [];
    }),

  scriptOf(command, folder) {
    const target = /^make (?:-s )?([\w-]+)$/.exec(command)?.[1];
    return target === undefined ? undefined : ruleOf(folder, target);
  },
};

/** A target's prerequisites and recipe, a line each, without comments, indentation and `@`. */
function ruleOf(folder: Folder, target: string): { file: string; text: string } | undefined {
  const file = ['GNUmakefile', 'makefile', 'Makefile'].find(folder.has);
  if (file === undefined) return undefined;
  const rule = new RegExp(`^${escapeRegExp(target)}\\s*:(?!=)(.*(?:\\r?\\n\\t.*)*)`, 'm').exec(folder.read(file))?.[1];
  if (rule === undefined) return undefined;
  const text = rule.replace(/#.*/g, '').replace(/^[ \t]*@?/gm, '');
  return { file, text: text.trim() };
}
