// The toolchains read what they can of a broken manifest, so that a task which breaks one keeps its checks.
// What they could not read must not go unsaid.

import { posix } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import { isMapping } from '../../engine/text/data.ts';
import { parseUsersJson } from '../../engine/text/json.ts';
import { parseUsersToml } from '../../engine/text/toml.ts';
import { parseUsersYaml } from '../../engine/text/yaml.ts';
import { parseJson } from '../process/lines.ts';
import type { Folder } from './toolchain.ts';

function parseStrictJson(text: string, path: string): unknown {
  const content = parseUsersJson(text, path);
  if (isMapping(content) && parseJson(text) === null)
    throw new UserError(`${path} is not valid JSON: it has a comment, or a comma before a closing bracket.`);
  return content;
}

/** The manifests whose content decides what the checks are. */
const PARSERS: Record<string, (text: string, path: string) => unknown> = {
  'package.json': parseStrictJson,
  'composer.json': parseStrictJson,
  'deno.json': parseUsersJson,
  'deno.jsonc': parseUsersJson,
  'pnpm-workspace.yaml': (text, path) => parseUsersYaml(text, path) ?? {},
  'pyproject.toml': parseUsersToml,
  'Cargo.toml': parseUsersToml,
};

/** A sentence for each manifest in this folder that cannot be read. */
export const unreadableManifestsIn = (folder: Folder): string[] =>
  Object.entries(PARSERS).flatMap(([name, parse]) => {
    if (!folder.has(name)) return [];
    const path = posix.join(folder.path, name);
    try {
      return isMapping(parse(folder.read(name), path)) ? [] : `${path} is empty, or holds no object.`;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return error.message.split('\n', 1);
    }
  });
