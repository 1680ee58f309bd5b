import type { Script } from './simulator/script.ts';
import { APPROVES, done, feature, paced } from './steps.ts';

export const SAMPLE_GOAL = 'A small library that adds a tip to a bill and splits it';

const REQUIREMENTS = `# Tip and split

For friends who share a restaurant bill. All amounts are whole cents.

## Requirements

### R1: Add a tip to a bill

- tip(1000, 15) gives 1150.

### R2: Split a total so that no cent is lost

- split(1000, 3) gives 334, 333 and 333.

### R3: Refuse to split among nobody

- split(1000, 0) throws a RangeError.
`;

const RESEARCH = `# Research

The folder is empty, and Node is installed. Use ES modules and node:test, with no dependencies.
Each function has a file in src/ and a test in test/. "npm test" runs "node --test".
`;

const checklist = (setUp: string): string => `# Tip and split

- [ ] 1. Add tip() (R1) <!-- runner after: [] -->
  ${setUp}Create src/tip.js and its test.
- [ ] 2. Add split() (R2, R3) <!-- runner after: [1], verify: "npm test" -->
  Create src/split.js and its test. The first shares take the odd cents.
`;

const MANIFEST = `${JSON.stringify({ name: 'bill', private: true, type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`;
const SHARES =
  'Array.from({ length: people }, (_, index) => Math.floor(cents / people) + (index < cents % people ? 1 : 0))';
const SPLITS = 'assert.deepEqual(split(1000, 3), [334, 333, 333])';
const MET = 'R1: met. test/tip.test.js shows 1150.\nR2: met. test/split.test.js shows that no cent is lost.';

/** A gate that sends the checklist back once, and an audit that finds a requirement which the tasks have missed. */
export const GOAL_SCRIPT: Script = {
  screen: { splashMs: 300 },
  rules: [
    APPROVES,
    { role: 'requirements', steps: paced({ output: REQUIREMENTS }), reply: done('There are three requirements.') },
    { role: 'research', steps: paced({ run: 'node --version' }, { output: RESEARCH }), reply: done('Node will do.') },
    {
      role: 'checklist',
      when: 'sent the plan back',
      steps: paced({ output: checklist('Set up package.json with a test script. ') }),
      reply: done('The first task now sets the project up.'),
    },
    { role: 'checklist', steps: paced({ output: checklist('') }), reply: done('There are two tasks.') },
    {
      role: 'gate',
      when: 'Earlier findings',
      steps: paced({ say: 'The set-up is there now.' }),
      reply: 'REVIEW_APPROVED',
    },
    {
      role: 'gate',
      steps: paced({ say: 'I am holding the tasks against the empty folder.' }),
      reply: 'REVIEW_REJECTED: No task creates package.json, so no test would ever run.',
    },
    {
      role: 'audit',
      when: 'Earlier audits',
      steps: paced({ read: 'src/split.js' }),
      reply: `${MET}\nR3: met. A test shows the RangeError.\n\nREVIEW_APPROVED`,
    },
    {
      role: 'audit',
      steps: paced(
        { read: 'src/split.js' },
        { output: '- [ ] 3. Refuse a split among nobody (R3)\n  Throw a RangeError in src/split.js, and test it.\n' },
      ),
      reply: `${MET}\nR3: not met. split(1000, 0) gives an empty list.\n\nREVIEW_REJECTED: R3 is not met.`,
    },
    {
      when: '1. Add tip()',
      steps: paced(
        { write: { 'package.json': MANIFEST } },
        feature(
          'tip',
          'export const tip = (cents, percent) => cents + Math.round((cents * percent) / 100);',
          'a tip is added',
          'assert.equal(tip(1000, 15), 1150)',
        ),
      ),
      reply: done('The project is set up, and tip() rounds to a whole cent.'),
    },
    {
      when: '2. Add split()',
      steps: paced(feature('split', `export const split = (cents, people) => ${SHARES};`, 'no cent is lost', SPLITS)),
      reply: done('split() gives the odd cents to the first shares.'),
    },
    {
      when: '3. Refuse a split',
      steps: paced(
        feature(
          'split',
          `export function split(cents, people) {\n  if (people < 1) throw new RangeError('nobody to pay');\n  return ${SHARES};\n}`,
          'no cent is lost',
          `${SPLITS};\n});\n\ntest('somebody has to pay', () => {\n  assert.throws(() => split(1000, 0), RangeError)`,
        ),
      ),
      reply: done('split() throws a RangeError for fewer than one person.'),
    },
  ],
};
