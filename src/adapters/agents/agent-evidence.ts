// Takes in what a session has left in `AGY_RUNNER_EVIDENCE`. The agent chooses all of it, so nothing there is trusted.

import { lstatSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../engine/errors.ts';
import type { AgentEvidence } from '../../engine/log/evidence.ts';
import { shortened } from '../../engine/task/prompts/notes.ts';
import { oneLine, plainText, withLineFeeds } from '../../engine/text/clean.ts';
import { formatBytes, listSome } from '../../engine/text/format.ts';
import { ensureParentDir, namesIn } from '../store/folders.ts';
import type { OutputOptions } from '../store/output-feed.ts';
import { decodeText } from '../store/text-file.ts';

const MAX_FILES = 12;
const MAX_DEPTH = 3;
const MAX_ENTRIES = 100;
const MAX_IMAGE_BYTES = 2_000_000;
const MAX_TEXT_BYTES = 10_000_000;
/** Of a longer text, the start and the end are kept. */
const KEPT_TEXT_BYTES = 40_000;
const MAX_NAME_CHARACTERS = 120;

/** By extension: how such a file begins, read as Latin-1. An SVG file can hold scripts and secrets, and counts as text. */
const IMAGE_STARTS = { png: /^\x89PNG\r\n/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

/** Call it when the session's processes are dead. `target` is a folder's name in the run's. */
export function keepAgentEvidence(source: string, target: string, output: OutputOptions): AgentEvidence[] {
  const names = filesIn(source);
  const evidence = names.slice(0, MAX_FILES).map((path, index): AgentEvidence => {
    const name = oneLine(path, MAX_NAME_CHARACTERS);
    try {
      const { extension, content } = contentOf(readOwnFile(join(source, path)), output.mask);
      const file = `${target}/${index + 1}.${extension}`;
      writeFileSync(ensureParentDir(output.folder, file), content, { mode: 0o600 });
      return { kind: typeof content === 'string' ? 'text' : 'image', name, file };
    } catch (error) {
      return { kind: 'leftOut', name, reason: error instanceof UserError ? error.message : 'it could not be copied' };
    }
  });
  const rest = names.slice(MAX_FILES).map((path) => oneLine(path, MAX_NAME_CHARACTERS));
  if (rest.length > 0)
    evidence.push({ kind: 'leftOut', name: listSome(rest, 3), reason: `only ${MAX_FILES} files are kept` });
  return evidence;
}

/** All that is no folder. A link to a folder is not entered. */
function filesIn(root: string): string[] {
  const isFolder = (path: string): boolean => {
    try {
      return lstatSync(join(root, path)).isDirectory();
    } catch {
      return false;
    }
  };
  const inside = (path: string): string[] =>
    namesIn(join(root, path))
      .sort(new Intl.Collator('en', { numeric: true }).compare)
      .slice(0, MAX_ENTRIES)
      .map((name) => (path === '' ? name : `${path}/${name}`));
  let paths = isFolder('') ? [''] : [];
  for (let depth = 0; depth < MAX_DEPTH; depth++)
    paths = paths.flatMap((path) => (isFolder(path) ? inside(path) : path)).slice(0, MAX_ENTRIES);
  return paths;
}

function readOwnFile(path: string): Buffer {
  const stats = lstatSync(path);
  // A second name for a file is a link too, and may be to one that the agent could not read.
  if (stats.isSymbolicLink() || (stats.isFile() && stats.nlink > 1)) throw new UserError('it is a link');
  if (!stats.isFile()) throw new UserError(stats.isDirectory() ? 'its folders are too deep' : 'it is no plain file');
  if (stats.size > MAX_TEXT_BYTES) throw new UserError(`it has over ${formatBytes(MAX_TEXT_BYTES)}`);
  return readFileSync(path);
}

function contentOf(bytes: Buffer, mask: OutputOptions['mask']): { extension: string; content: Buffer | string } {
  const start = bytes.toString('latin1', 0, 12);
  const [extension] = Object.entries(IMAGE_STARTS).find(([, pattern]) => pattern.test(start)) ?? [];
  if (extension && bytes.length > MAX_IMAGE_BYTES) throw new UserError(`it has over ${formatBytes(MAX_IMAGE_BYTES)}`);
  if (extension) return { extension, content: bytes };
  const text = decodeText(bytes);
  if (text.includes('\0')) throw new UserError('it is neither text nor a PNG, JPEG, GIF or WebP picture');
  // It is masked before it is cut, so that no half of a secret is left. Its name has it masked again with the logs.
  return { extension: 'log', content: shortened(mask(plainText(withLineFeeds(text))), KEPT_TEXT_BYTES) };
}
