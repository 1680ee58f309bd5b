import { resolve } from 'node:path';
import { defaultExclude, defineConfig } from 'vitest/config';

/** Without its stand-in, secretlint's profiler makes each scan in a worker slower than the last. */
const AS_IN_THE_BUNDLE = {
  alias: { '@secretlint/profiler': resolve('scripts/shims/secretlint-profiler.js') },
  server: { deps: { inline: ['@secretlint/core'] } },
};

// Files share a worker's modules, since loading the engine anew for each would take a sixth of the time.
const project = (name: string, include: string[], testTimeout: number, exclude: string[] = []) => ({
  test: {
    name,
    include,
    exclude: [...defaultExclude, ...exclude],
    testTimeout,
    hookTimeout: testTimeout,
    isolate: false,
    ...AS_IN_THE_BUNDLE,
  },
});

const EVERYDAY = 'test/{engine,adapters,ui,cli,stories}/**';
const SLOW = `${EVERYDAY}/*.slow.test.{ts,tsx}`;

export default defineConfig({
  test: {
    // Stories spend much of their time waiting for other processes.
    maxWorkers: 3,
    maxConcurrency: 2,
    globalSetup: 'test/rig/global-setup.ts',
    projects: [
      project('main', [`${EVERYDAY}/*.test.{ts,tsx}`, 'test/*.test.ts'], 120_000, [SLOW]),
      project('long', [SLOW], 300_000),
      project('windows', ['test/windows/*.test.ts'], 240_000),
      project('shared', ['test/shared/*.test.ts'], 60_000),
      project('toolchains', ['test/toolchains/*.test.ts'], 900_000),
      project('github', ['test/github/*.test.ts'], 180_000),
      project('browser', ['test/browser/*.test.ts'], 120_000),
      project('agents', ['test/agents/*.test.ts'], 300_000),
    ],
  },
});
