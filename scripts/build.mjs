// Builds the package, first installing the build tools if they are missing. That makes `npm test` and `npm run demo`
// work on a fresh clone, and a global install from git work although npm gives it no devDependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const { env } = process;
const here = realpathSync('.');

if (!existsSync('node_modules/esbuild')) {
  const local = ['--global=false', '--location=project', '--prefix', here];
  const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--dry-run=false'];
  // npm's words go to stderr, since `npm pack --json` and `npm run demo -- --json` own stdout.
  execFileSync(process.execPath, [env.npm_execpath, 'ci', ...local, ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./bundle.mjs');

// During a global install from git, npm replaces the install folder with a link to its temporary clone, which it then
// deletes (npm/cli#8440, npm/cli#3692). This script runs twice there; the second time it makes that a folder again.
if (env.npm_config_global_prefix && !env._PACOTE_NO_PREPARE_ && basename(here).startsWith('git-clone')) {
  const modules = process.platform === 'win32' ? 'node_modules' : 'lib/node_modules';
  const installed = join(env.npm_config_global_prefix, modules, env.npm_package_name);
  if (lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(installed) === here) {
    unlinkSync(installed);
    mkdirSync(installed, { recursive: true });
  }
}
