import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { Settings } from '../../engine/config/schema.ts';
import type { Content, FoundSecret, Secrets } from '../../engine/verify/ports.ts';
import { holdsCredentials } from '../../engine/verify/protected.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { secretOf } from './environment.ts';
import { Masker } from './masker.ts';
import type { KnownSecret } from './secretlint.ts';
import { findShapes, TOKEN, URL_PASSWORD } from './shapes.ts';

/** `NAME=value` in a command, as before a program or after `--`. */
const ASSIGNMENT = /([\w-]+)=(?:"([^"]*)"|'([^']*)'|([^\s;&|"']+))/g;

/** Knows the secrets of one launch: those in its environment, settings and `.env` files, and each that a scan finds. */
export class SecretKeeper extends Masker implements Secrets {
  /** By value: where each secret of the user's own came from. */
  private readonly sources = new Map<string, string>();
  /** Values that a template such as `.env.example` has. They are masked, but are no secrets. */
  private readonly examples = new Set<string>();
  private readonly usersSecrets: KnownSecret[];
  /** The project's files of credentials as the launch found them, named from its top. */
  readonly files: string[] = [];

  constructor(workspace: string, settings: Settings) {
    super();
    for (const [name, value = ''] of Object.entries(process.env)) this.addVariable(name, value, name);
    for (const [name, value] of Object.entries(settings.terminal.environmentVariables)) {
      this.addVariable(name, value, `terminal.environmentVariables.${name}`);
    }
    for (const { command, arguments: words = [] } of settings.build.commands ?? []) {
      this.addFromCommand([command, words].flat().join(' '));
    }
    const stateFolder = resolve(workspace, settings.checkpoint.directory);
    const listings = [workspace, stateFolder];
    for (const paths of walkWorkspace(workspace, stateFolder)) {
      for (const path of paths.filter(isEnvFile)) this.addEnvFile(path, readEnvFile(join(workspace, path)));
      this.files.push(...paths.filter(holdsCredentials));
      listings.push(paths.join('\n'));
    }
    for (const listing of listings) this.spare(listing);
    // What is learnt later may be an agent's invention.
    const known = [...this.sources].map(([value, source]) => ({ value, source }));
    this.usersSecrets = known.filter(({ value }) => !this.examples.has(value) && !/^\p{L}+$/u.test(value));
  }

  async scan(path: string, content: Content): Promise<FoundSecret[]> {
    const { findSecrets } = await import('./secretlint.ts');
    if (isEnvFile(path) && typeof content === 'string') this.addEnvFile(path, content);
    this.spare(path);
    const found = await findSecrets(path, content, isEnvFile(path) && holdsCredentials(path) ? [] : this.usersSecrets);
    for (const { value, inUrl } of found) {
      if (!inUrl) for (const piece of piecesToMask(value)) this.add(piece, null, null);
    }
    return found;
  }

  private addVariable(name: string, value: string, source: string): void {
    const secret = secretOf(name, value);
    if (secret === null) return;
    this.add(secret, name, source);
    if (!this.sources.has(secret)) this.sources.set(secret, source);
  }

  private addEnvFile(path: string, text: string): void {
    for (const { name, value } of variablesIn(text)) {
      this.addVariable(name, value, `${path}:${name}`);
      if (!holdsCredentials(path)) this.examples.add(secretOf(name, value) ?? '');
    }
  }

  private addFromCommand(command: string): void {
    for (const [, name = '', doubleQuoted, singleQuoted, bare] of command.matchAll(ASSIGNMENT)) {
      const variable = name.replaceAll('-', '_');
      this.addVariable(variable, doubleQuoted ?? singleQuoted ?? bare ?? '', `build.commands:${variable}`);
    }
    for (const [token] of command.matchAll(TOKEN)) this.addShaped(token, 'build.commands');
    // With what stands before it, because a short password alone would turn up by chance.
    for (const [userAndPassword] of command.matchAll(URL_PASSWORD)) {
      this.addShaped(`${userAndPassword}@`, 'build.commands');
    }
  }
}

/** So a private key is masked line by line, and a key that was found beside its name is masked without that name. */
function piecesToMask(value: string): string[] {
  const pieces = value.replaceAll('\\n', '\n').match(/[\w./+-]{16,}=*/g) ?? [];
  const looksRandom = (piece: string): boolean => /\d|[a-z][A-Z]/.test(piece);
  const isMaskedOnSight = (piece: string): boolean =>
    findShapes(piece).some(({ start, end }) => end - start === piece.length);
  return pieces.filter((piece) => looksRandom(piece) && !isMaskedOnSight(piece));
}

/** Folders are read from the top down, so a huge tree of data costs a bounded time and hides only what lies deepest. */
const MAX_FOLDERS = 20_000;
const MAX_ENV_FILE_BYTES = 1_000_000;
const ASSIGNMENT_LINE = /^[\ufeff \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(.*)$/gm;

interface Variable {
  name: string;
  value: string;
}

const isEnvFile = (path: string): boolean => posix.basename(path).startsWith('.env');

/** The workspace's paths, ignored ones too, a folder's entries at a time. A folder's own path ends with a slash. */
function* walkWorkspace(workspace: string, stateFolder: string): Generator<string[]> {
  const skipped = new Set(['.git', ...ALWAYS_IGNORED]);
  const folders = [''];
  for (const folder of folders) {
    const paths: string[] = [];
    for (const entry of entriesOf(join(workspace, folder))) {
      const path = entry.isDirectory() ? `${folder}${entry.name}/` : folder + entry.name;
      paths.push(path);
      if (!entry.isDirectory() || skipped.has(entry.name) || folders.length >= MAX_FOLDERS) continue;
      if (join(workspace, folder, entry.name) !== stateFolder) folders.push(path);
    }
    yield paths;
  }
}

/** Empty for a pipe, a broken link, or a file that cannot be read: an agent could print no secret from those either. */
function readEnvFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_ENV_FILE_BYTES ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/**
 * Every value that a program might take from a `.env` file. Node's reader knows values of several lines. A shell or
 * Docker goes by the line, and keeps a `#` inside a word. One that is commented out or set twice is a secret all the same.
 */
function variablesIn(text: string): Variable[] {
  const asNodeReads = Object.entries(parseEnv(text)).map(([name, value = '']) => ({ name: name.trim(), value }));
  const lineByLine = [...text.matchAll(ASSIGNMENT_LINE)].map(([, name = '', rest = '']) => ({
    name,
    value: unquoted(rest),
  }));
  return [...asNodeReads, ...lineByLine];
}

function unquoted(rest: string): string {
  const [, quote, inner = ''] = /^(["'`])((?:\\.|[^\\])*?)\1/.exec(rest) ?? [];
  if (quote === undefined) return rest.replace(/\s#.*/, '').replace(/^["'`]/, '');
  return inner.replaceAll(`\\${quote}`, quote);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
