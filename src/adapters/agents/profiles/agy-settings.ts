// agy's `--settings`: what holds for one session, and is not saved.

import { resolve } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import * as z from 'zod';
import { UserError } from '../../../engine/errors.ts';
import { readTextIfThere } from '../../store/text-file.ts';
import type { Call, Restrictions } from '../profile.ts';
import { inHome } from './command-line.ts';

const SAVED_SETTINGS = '.gemini/antigravity-cli/settings.json';
/** A rule matches the first words of a command. The guard on the PATH judges the forms that these cannot name. */
const GIT_WRITES =
  'add am checkout cherry-pick commit merge mv pull push rebase reset restore revert rm switch update-ref'.split(' ');

type AgySettings = z.infer<ReturnType<typeof settingsSchema>>;

const settingsSchema = () =>
  z.looseObject({
    trustedWorkspaces: z.array(z.string()).optional(),
    permissions: z.looseObject({ deny: z.array(z.string()).nullish() }).nullish(),
  });

/** One `--settings` that holds the runner's, the user's own and the deny rules, and then the user's other arguments. */
export function settingsAndExtraArguments(call: Call, ours: AgySettings): string[] {
  const { given, others } = takeSettingsFlag(call);
  const settings = { ...ours, ...given };
  if (ours.trustedWorkspaces)
    settings.trustedWorkspaces = [...(given.trustedWorkspaces ?? []), ...ours.trustedWorkspaces];
  const deny = call.restrictions ? denyRules(call.restrictions, given) : ['{denyRules}'];
  return ['--settings', JSON.stringify({ ...settings, permissions: { ...given.permissions, deny } }), ...others];
}

/** A list on the command line takes the place of the saved one, so the user's saved rules are repeated. */
function denyRules({ environment, isReadOnly, mayUseGit, secretFiles }: Restrictions, given: AgySettings): string[] {
  const path = inHome(environment, SAVED_SETTINGS);
  const saved = parseSettings(readTextIfThere(path) ?? '', path);
  const rules = [
    ...(saved.permissions?.deny ?? []),
    ...(given.permissions?.deny ?? []),
    ...secretFiles.flatMap((file) => [`read_file(${file})`, `write_file(${file})`]),
    ...(mayUseGit ? [] : GIT_WRITES.map((name) => `command(git ${name})`)),
    // Any command could write.
    ...(isReadOnly ? ['write_file(*)', 'command(*)'] : []),
  ];
  return [...new Set(rules)];
}

function takeSettingsFlag({ extraArguments, workspace }: Call): { given: AgySettings; others: string[] } {
  const words = extraArguments.flatMap((word) => /^(--?settings)=(.*)/s.exec(word)?.slice(1) ?? [word]);
  const isFlag = (word = ''): boolean => /^--?settings$/.test(word);
  const value = words.findLast((_, index) => isFlag(words[index - 1]));
  const others = words.filter((word, index) => !isFlag(word) && !isFlag(words[index - 1]));
  if (value === undefined) return { given: {}, others };
  if (value.trimStart().startsWith('{')) return { given: parseSettings(value, 'terminal.extraArguments'), others };
  const path = resolve(workspace, value);
  const content = readTextIfThere(path);
  if (content === null)
    throw new UserError(`terminal.extraArguments names the settings ${path}, and there is no such file.`);
  return { given: parseSettings(content, path), others };
}

function parseSettings(content: string, source: string): AgySettings {
  const errors: ParseError[] = [];
  const json: unknown = parse(content.replace(/^\ufeff/, ''), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const { data } = settingsSchema().safeParse(json ?? {});
  if (data && errors.length === 0) return data;
  throw new UserError(
    `agy's settings in ${source} cannot be read, so your own deny rules would be lost. They must be a JSON object, in which permissions.deny is a list of texts.`,
  );
}
