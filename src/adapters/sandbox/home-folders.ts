// What usually lies where in a home folder.

import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../process/child.ts';

const CREDENTIALS = [
  '.ssh',
  '.gnupg',
  '.netrc',
  '.git-credentials',
  '.aws',
  '.azure',
  '.oci',
  '.kube',
  '.docker/config.json',
  '.terraform.d/credentials.tfrc.json',
  '.config/gcloud',
  '.config/doctl',
  '.config/gh',
  '.config/glab-cli',
  '.config/git/credentials',
];

/** Where packages are kept. Folders that hold programs or settings, such as `.cargo/bin`, are not among them. */
const CACHES = [
  'Library/Caches',
  'Library/pnpm/store',
  '.local/share/pnpm/store',
  '.yarn/berry',
  '.bun/install/cache',
  '.cargo/registry',
  '.cargo/git',
  '.cargo/.package-cache',
  '.cargo/.package-cache-mutate',
  '.cargo/.global-cache',
  'go/pkg',
  '.m2/repository',
  '.m2/wrapper',
  ...['caches', 'daemon', 'native', 'wrapper', '.tmp'].map((name) => `.gradle/${name}`),
  '.nuget/packages',
  '.local/share/NuGet',
  '.bundle/cache',
  '.composer/cache',
];

const CACHE_VARIABLES = [
  'npm_config_cache',
  'GOCACHE',
  'GOMODCACHE',
  'DENO_DIR',
  'PIP_CACHE_DIR',
  'UV_CACHE_DIR',
  'NUGET_PACKAGES',
];

export const homeOf = ({ HOME }: Environment): string => HOME ?? homedir();

export const credentialsInHome = (environment: Environment): string[] =>
  CREDENTIALS.map((path) => join(homeOf(environment), path));

/** Most tools fail if they cannot make these. */
export const commonCaches = (environment: Environment): string[] => [
  join(homeOf(environment), '.npm'),
  environment.XDG_CACHE_HOME ?? join(homeOf(environment), '.cache'),
];

export const otherCaches = (environment: Environment): string[] => [
  ...CACHES.map((path) => join(homeOf(environment), path)),
  ...CACHE_VARIABLES.flatMap((name) => environment[name] ?? []),
];

/** Whoever can talk to one of these can act outside the sandbox. */
export const serviceSockets = (environment: Environment): string[] => [
  '/run/docker.sock',
  '/run/podman/podman.sock',
  join(homeOf(environment), '.docker/run'),
  ...(environment.SSH_AUTH_SOCK ? [environment.SSH_AUTH_SOCK] : []),
  ...['docker.sock', 'podman', 'systemd', 'gnupg'].flatMap((name) =>
    environment.XDG_RUNTIME_DIR ? join(environment.XDG_RUNTIME_DIR, name) : [],
  ),
];
