// What the scripts of both demos are made of.

import type { Step } from './simulator/script.ts';

const testFile = (name: string, title: string, check: string): string =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { ${name} } from '../src/${name}.js';\n\ntest('${title}', () => {\n  ${check};\n});\n`;

export const feature = (name: string, code: string, title: string, check: string): Step => ({
  write: { [`src/${name}.js`]: `${code}\n`, [`test/${name}.test.js`]: testFile(name, title, check) },
});

export const paced = (...steps: Step[]): Step[] => steps.flatMap((step) => [{ waitMs: 450 }, step]);
export const done = (summary: string): string => `${summary}\n\nTASK_COMPLETED`;
