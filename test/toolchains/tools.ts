import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { REPOSITORY, temporaryFolder } from '../rig/files.ts';
import { Project } from '../rig/project.ts';

export const NODE_MODULES = join(REPOSITORY, 'test/toolchains/node_modules');

const PROGRAMS = 'python3 go cargo cargo-nextest bun deno ruff mypy gradle dotnet';

/** The real toolchains, and what they need to work offline. The system's own folders hold the rest. */
function toolEnvironment() {
  const links = temporaryFolder();
  for (const name of PROGRAMS.split(' ')) symlinkSync(which.sync(name), join(links, name));
  return {
    PATH: [links, dirname(which.sync('cargo')), '/usr/bin', '/bin'].join(delimiter),
    GOCACHE: join(process.env.AGY_RUNNER_TEST_ROOT, 'go-cache'),
    GRADLE_USER_HOME: join(process.env.AGY_RUNNER_TEST_ROOT, 'gradle'),
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    CGO_ENABLED: '0',
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    DOTNET_CLI_TELEMETRY_OPTOUT: '1',
    TURBO_TELEMETRY_DISABLED: '1',
  };
}

export function projectWithTools({ usesNodeModules, ...contents }) {
  const project = new Project(contents).offerSandbox();
  const { PATH, ...variables } = toolEnvironment();
  // The simulator's folder stays first, and no other agent is named.
  project.env = { ...project.env, ...variables, PATH: [project.env.PATH, PATH].join(delimiter) };
  if (usesNodeModules) symlinkSync(NODE_MODULES, project.path('node_modules'));
  return project;
}
