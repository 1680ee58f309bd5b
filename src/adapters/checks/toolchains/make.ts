import { escapeRegExp } from '../../../engine/text/clean.ts';
import type { Draft, Folder, Toolchain } from '../toolchain.ts';

const makefileOf = ({ names }: Folder): string | undefined =>
  ['GNUmakefile', 'makefile', 'Makefile'].find((name) => names.includes(name));

/** A target's prerequisites and recipe, a line each. */
function ruleOf(folder: Folder, target: string): string | undefined {
  const rule = new RegExp(`^${escapeRegExp(target)}\\s*:(?!=)(.*(?:\\r?\\n\\t.*)*)`, 'm').exec(
    folder.read(makefileOf(folder) ?? ''),
  );
  return rule?.[1]
    ?.replace(/#.*/g, '')
    .replace(/^[ \t]*@?/gm, '')
    .trim();
}

const TARGETS = { build: ['build', 'all'], test: ['test', 'check'] };

export const make: Toolchain = {
  name: 'make',
  manifest: /^(GNU)?[mM]akefile$/,
  // Only targets whose names say what they do: the default one might deploy.
  detect: (folder) =>
    (['build', 'test'] as const).flatMap((stage): Draft[] => {
      const ruleIn = (where: Folder): string | undefined =>
        TARGETS[stage].find((name) => ruleOf(where, name) !== undefined);
      const target = folder.above.some(ruleIn) ? undefined : ruleIn(folder);
      return target ? [{ stage, argv: ['make', target] }] : [];
    }),

  scriptOf(command, folder) {
    const [file, text] = [makefileOf(folder), ruleOf(folder, /^make (?:-s )?([\w-]+)$/.exec(command)?.[1] ?? '\0')];
    return file && text !== undefined ? { file, text } : undefined;
  },
};
