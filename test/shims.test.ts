// Each test shows the fault that one of scripts/shims works around. When one fails, that shim can go.
import { execFileSync } from 'node:child_process';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { REPOSITORY } from './rig/files.ts';

/** Bundles a module, runs it in a fresh Node, and returns what it printed. */
async function run(contents, alias) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: REPOSITORY },
    bundle: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    write: false,
    alias,
  });
  return execFileSync(process.execPath, ['--input-type=module'], { input: outputFiles[0].text, encoding: 'utf8' });
}

test('Ink cannot be bundled without react-devtools-core', async () => {
  const bundling = build({
    entryPoints: ['node_modules/ink/build/reconciler.js'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['react', 'react-reconciler', 'scheduler', 'ws', 'yoga-layout'],
    write: false,
    logLevel: 'silent',
  });
  await expect(bundling).rejects.toThrow('Could not resolve "react-devtools-core"');
});

test("secretlint's profiler keeps a mark for every file that is scanned, and its stand-in keeps none", async () => {
  const countsMarks = `
    import { lintSource } from '@secretlint/core';
    await lintSource({ source: { filePath: 'a.txt', content: 'a', contentType: 'text' }, options: { config: { rules: [] } } });
    console.log(performance.getEntriesByType('mark').length);`;
  expect(Number(await run(countsMarks, {}))).toBeGreaterThan(0);
  expect(Number(await run(countsMarks, { '@secretlint/profiler': './scripts/shims/secretlint-profiler.js' }))).toBe(0);
});
