// Workarounds for bundled libraries. For each, test/shims.test.ts shows when it can go.
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = dirname(fileURLToPath(import.meta.url));

/** Each package, and the file that stands in for it. That file gives the reason. */
const STAND_INS = {
  'react-devtools-core': 'react-devtools-core.js',
  '@secretlint/profiler': 'secretlint-profiler.js',
  'string-width': 'string-width.js',
  '@alcalzone/ansi-tokenize': 'ansi-tokenize.js',
};

export const shims = {
  name: 'shims',
  setup(build) {
    for (const [name, file] of Object.entries(STAND_INS)) {
      const path = join(FOLDER, file);
      // The stand-in itself gets the real package.
      build.onResolve({ filter: new RegExp(`^${name}$`) }, ({ importer }) => (importer === path ? null : { path }));
    }
    build.onLoad({ filter: /yoga-wasm-base64-esm\.js$/ }, async ({ path }) => ({
      contents: await withoutFetch(await readFile(path, 'utf8'), build.esbuild),
    }));
  },
};

/** Yoga asks whether these exist, and Node then loads its whole HTTP client. Every other file keeps its `fetch`. */
async function withoutFetch(source, esbuild) {
  const define = { fetch: 'undefined', 'WebAssembly.instantiateStreaming': 'undefined' };
  return (await esbuild.transform(source, { define })).code;
}
