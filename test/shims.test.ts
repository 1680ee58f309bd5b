// Each test shows the fault that one of scripts/shims works around. When one fails, that shim can go.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as tokenizer from '@alcalzone/ansi-tokenize';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { styledCharsFromTokens, styledCharsToString, tokenize } from '../scripts/shims/ansi-tokenize.js';
import { shims } from '../scripts/shims/plugin.mjs';
import { REPOSITORY } from './rig/files.ts';

/** Bundles a module, runs it in a fresh Node, and returns what it printed. */
async function run(contents, plugins) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: REPOSITORY },
    bundle: true,
    format: 'esm',
    platform: 'node',
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    write: false,
    plugins,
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
  expect(Number(await run(countsMarks, []))).toBeGreaterThan(0);
  expect(Number(await run(countsMarks, [shims]))).toBe(0);
});

test('string-width builds its emoji pattern on loading, and its stand-in only for text that needs it', async () => {
  const measures = `
    import width from 'string-width';
    console.log(width('│ plain ✓'), globalThis.segmenters > 0, width('中👩‍👩‍👧'));`;
  // It makes its segmenter at the same moment, and that can be seen.
  const watched = (plugins) =>
    run(
      `import 'data:text/javascript,globalThis.segmenters=0;Intl.Segmenter=class extends Intl.Segmenter{n=segmenters++}';${measures}`,
      plugins,
    );
  expect(await watched([])).toBe('9 true 4\n');
  expect(await watched([shims])).toBe('9 false 4\n');
});

describe('ansi-tokenize', () => {
  const cellsOf = (text) => tokenizer.styledCharsFromTokens(tokenizer.tokenize(text));

  /** How many times `toText` goes through the one style of a row. */
  function passesOverStyles(toText, length) {
    let passes = 0;
    const styles = new Proxy(cellsOf('\x1b[31ma')[0].styles, {
      get(target, key) {
        if (['map', 'filter', 'forEach', Symbol.iterator].includes(key)) passes++;
        return target[key];
      },
    });
    toText(Array.from({ length }, () => ({ type: 'char', value: 'a', fullWidth: false, styles })));
    return passes;
  }

  test('builds lists for every cell of a run of one style, and its stand-in only for the run', () => {
    expect(passesOverStyles(tokenizer.styledCharsToString, 100)).toBeGreaterThan(100);
    expect(passesOverStyles(styledCharsToString, 100)).toBe(passesOverStyles(styledCharsToString, 1));
  });

  test('is asked by Ink for every row of every frame, and its stand-in splits a row only once', () => {
    // The stand-in relies on this one way of calling it.
    const output = readFileSync(join(REPOSITORY, 'node_modules/ink/build/output.js'), 'utf8');
    expect(output).toContain('caches = new OutputCaches()');
    expect(output.match(/[\w(]*tokenize\(.*/g)).toEqual(['styledCharsFromTokens(tokenize(line));']);
    const row = 'a \x1b[1mbold 中';
    const cells = styledCharsFromTokens(tokenize(row));
    expect(cells).toEqual(cellsOf(row));
    expect(styledCharsFromTokens(tokenize(row))).toBe(cells);
  });

  test('gives the same text as its stand-in', () => {
    const cells = cellsOf('a \x1b[1mbold \x1b[31mred 中\x1b[22m thin\x1b[32m green\x1b[0m z\x1b[7m end');
    expect(styledCharsToString(cells)).toBe(tokenizer.styledCharsToString(cells));
  });
});

test('Yoga makes Node load its HTTP client, and the shim stops that without taking fetch from other code', async () => {
  const loadsYoga = `
    import 'yoga-layout';
    console.log(process.moduleLoadList.some((name) => name.includes('undici')), typeof fetch);`;
  expect(await run(loadsYoga, [])).toBe('true function\n');
  expect(await run(loadsYoga, [shims])).toBe('false function\n');
});
