// What the scripts of both demos are made of.

import type { Rule, Step } from './simulator/script.ts';

const testFile = (name: string, title: string, check: string): string =>
  `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { ${name} } from '../src/${name}.js';\n\ntest('${title}', () => {\n  ${check};\n});\n`;

export const feature = (name: string, code: string, title: string, check: string): Step => ({
  write: { [`src/${name}.js`]: `${code}\n`, [`test/${name}.test.js`]: testFile(name, title, check) },
});

export const paced = (...steps: Step[]): Step[] => steps.flatMap((step) => [{ waitMs: 450 }, step]);
export const done = (summary: string): string => `${summary}\n\nTASK_COMPLETED`;

/** The last rule of a script for reviews. It must come before those of the tasks, whose words a review's prompt holds too. */
export const APPROVES: Rule = {
  role: 'review',
  steps: paced({ say: 'I am holding the diff against the task.' }),
  reply: 'It does what the task says.\n\nREVIEW_APPROVED',
};
