import { join, resolve } from 'node:path';
import type { Settings } from '../../engine/config/schema.ts';
import type { Content, FoundSecret, Secrets } from '../../engine/verify/ports.ts';
import { holdsCredentials, TEMPLATE } from '../../engine/verify/protected.ts';
import { isEnvFile, readEnvFile, variablesIn, walkProject } from './env-files.ts';
import { secretsOf } from './environment.ts';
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
  /** What a scan learns is not among them, since that may be an agent's invention. */
  private readonly usersSecrets: KnownSecret[] = [];
  /** The project's files of credentials as the launch found them, named from the workspace. */
  readonly files: string[] = [];

  constructor(
    workspace: string,
    private readonly settings: Settings,
  ) {
    super();
    for (const [name, value = ''] of Object.entries(process.env)) this.addVariable(name, value, name);
    for (const [name, value] of Object.entries(settings.terminal.environmentVariables)) {
      this.addVariable(name, value, `terminal.environmentVariables.${name}`);
    }
    for (const { command, arguments: words = [] } of settings.build.commands ?? []) {
      this.addFromCommand([command, words].flat().join(' '));
    }
    const listings = [workspace, resolve(workspace, settings.checkpoint.directory)];
    for (const { paths, envFiles } of walkProject(workspace, settings)) {
      for (const path of envFiles) this.addEnvFile(path, readEnvFile(join(workspace, path)));
      this.files.push(...paths.filter(holdsCredentials));
      listings.push(paths.join('\n'));
    }
    for (const listing of listings) this.spare(listing);
    this.takeForUsers(this.sources.keys());
  }

  learnFrom(workspace: string): void {
    const known = new Set(this.sources.keys());
    for (const { envFiles } of walkProject(workspace, this.settings)) {
      for (const path of envFiles) this.addEnvFile(path, readEnvFile(join(workspace, path)));
    }
    this.takeForUsers([...this.sources.keys()].filter((value) => !known.has(value)));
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

  private takeForUsers(values: Iterable<string>): void {
    for (const value of values) {
      if (this.examples.has(value) || /^\p{L}+$/u.test(value)) continue;
      this.usersSecrets.push({ value, source: this.sources.get(value) ?? '' });
    }
  }

  private addVariable(name: string, value: string, source: string): void {
    for (const secret of secretsOf(name, value)) {
      this.add(secret, name, source);
      if (!this.sources.has(secret)) this.sources.set(secret, source);
    }
  }

  private addEnvFile(path: string, text: string): void {
    for (const { name, value } of variablesIn(text)) {
      this.addVariable(name, value, `${path}:${name}`);
      if (TEMPLATE.test(path)) for (const secret of secretsOf(name, value)) this.examples.add(secret);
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
