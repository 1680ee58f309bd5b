// Runs a TypeScript file of this repository, which Node 20 cannot do by itself: node scripts/run.mjs bench/main.ts
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { build } from 'esbuild';

const [entry, ...args] = process.argv.slice(2);
const outfile = `dist/.scripts/${basename(entry)}.mjs`;
await build({
  entryPoints: [entry],
  outfile,
  bundle: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  jsx: 'automatic',
});
const env = { ...process.env, NODE_ENV: 'production' };
process.exitCode = spawnSync(process.execPath, [outfile, ...args], { stdio: 'inherit', env }).status ?? 1;
