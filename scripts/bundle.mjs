// Builds dist/: all JavaScript but node-pty in a split bundle, the grammars, the hooks for test runners, and the
// launcher for Windows.
import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licenceNotices } from './licences.mjs';

const shared = {
  outdir: 'dist',
  bundle: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // As literals, such patterns would be compiled when their file is loaded, used or not.
  supported: { 'regexp-set-notation': false, 'regexp-unicode-property-escapes': false },
  external: ['node-pty'],
  alias: {
    // Its CommonJS build hides its imports from bundlers.
    'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    // Each stand-in gives its reason, and test/shims.test.ts shows when it can go.
    'react-devtools-core': './scripts/shims/react-devtools-core.js',
    '@secretlint/profiler': './scripts/shims/secretlint-profiler.js',
  },
  define: {
    // React's development build leaks.
    'process.env.NODE_ENV': '"production"',
    // write-file-atomic mixes this into the names of its temporary files.
    __filename: 'import.meta.url',
  },
  banner: {
    js: "import{createRequire as $createRequire}from'node:module';const require=$createRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
const builds = await Promise.all([
  build({
    ...shared,
    entryPoints: { cli: 'src/cli/main.ts' },
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    sourcemap: 'linked',
    sourcesContent: false,
  }),
  build({
    ...shared,
    entryPoints: {
      watchdog: 'src/cli/watchdog.ts',
      'git-guard': 'src/cli/git-guard.ts',
      'agy-simulator': 'demo/simulator/main.ts',
    },
  }),
]);
chmodSync('dist/cli.js', 0o755);
cpSync('src/adapters/checks/hooks', 'dist/hooks', { recursive: true, filter: (path) => !path.includes('__pycache__') });
cpSync('src/adapters/process/launcher/launcher.exe', 'dist/launcher.exe');

const GRAMMARS = 'node_modules/@vscode/tree-sitter-wasm';
const isUsed = (file) => /\.(wasm|js)$/.test(file) && !/ini|powershell|regex/.test(file);
const grammars = readdirSync(`${GRAMMARS}/wasm`).filter(isUsed);
for (const name of grammars) cpSync(`${GRAMMARS}/wasm/${name}`, `dist/grammars/${name.replace(/\.js$/, '.cjs')}`);

const packages = builds
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
writeFileSync('dist/THIRD-PARTY-LICENSES.md', licenceNotices([...packages, GRAMMARS], grammars));
