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
  '.vault-token',
  '.pypirc',
  '.terraform.d/credentials.tfrc.json',
  '.config/gcloud',
  '.config/doctl',
  '.config/gh',
  '.config/glab-cli',
  '.config/git/credentials',
];

export const homeOf = ({ HOME }: Environment): string => HOME ?? homedir();

export const credentialsInHome = (environment: Environment): string[] =>
  CREDENTIALS.map((path) => join(homeOf(environment), path));

const XDG_DEFAULTS = { CACHE: '.cache', CONFIG: '.config', DATA: '.local/share', STATE: '.local/state' };

/** Where a program of this name keeps that kind of files. */
export const xdgFolder = (environment: Environment, kind: keyof typeof XDG_DEFAULTS, name: string): string =>
  join(environment[`XDG_${kind}_HOME`] || join(homeOf(environment), XDG_DEFAULTS[kind]), name);

/** Whoever can talk to one of these can act outside the sandbox. */
export const serviceSockets = (environment: Environment): string[] => [
  '/run/docker.sock',
  '/run/podman/podman.sock',
  ...['.docker/run', '.docker/desktop', '.colima', '.orbstack/run'].map((path) => join(homeOf(environment), path)),
  ...(environment.SSH_AUTH_SOCK ? [environment.SSH_AUTH_SOCK] : []),
  ...['docker.sock', 'podman', 'systemd', 'gnupg'].flatMap((name) =>
    environment.XDG_RUNTIME_DIR ? join(environment.XDG_RUNTIME_DIR, name) : [],
  ),
];
