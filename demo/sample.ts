import type { Script, Step } from './simulator/script.ts';
import { APPROVES, done, feature, paced } from './steps.ts';

const CART = `export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.cents * item.quantity, 0);
}
`;

const CART_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal } from '../src/cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(subtotal([]), 0);
});

test('quantities multiply the price', () => {
  assert.equal(subtotal([{ cents: 250, quantity: 12 }]), 3000);
});
`;

const NEGATIVE_TEST = `
test('a negative quantity is refused', () => {
  assert.throws(() => subtotal([{ cents: 250, quantity: -1 }]), RangeError);
});
`;

/** The demo's project. Its tests are really run. */
export const SAMPLE_FILES: Record<string, string> = {
  'package.json': `${JSON.stringify({ name: 'shop', private: true, type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'README.md': '# shop\n\nPrices for a small shop.\n',
  'src/cart.js': CART,
  'test/cart.test.js': CART_TEST,
  'tasks.md': `# Shop

## Prices

- [ ] 1.1 Format prices as dollars
- [ ] 1.2 Add discount codes
  SAVE10 takes 10% off, rounded to a whole cent.
- [ ] 1.3 Reject a negative quantity

## Checkout

- [ ] 2.1 Add shipping, free from $50
- [ ] 2.2 Describe the prices in the README
- [ ]* 2.3 Translate the receipt
`,
};

const dollars = (check: string): Step =>
  feature(
    'dollars',
    "export const dollars = (cents) => '$' + (cents / 100).toFixed(2);",
    'cents become dollars',
    check,
  );

const discount = (sum: string): Step =>
  feature(
    'discount',
    `export const discount = (cents, code) => (code === 'SAVE10' ? ${sum} : cents);`,
    'SAVE10 gives whole cents',
    "assert.equal(discount(999, 'SAVE10'), 899)",
  );
const GUARD = 'export function subtotal(items) {\n';
const guarded = (test: string): string =>
  CART.replace(GUARD, `${GUARD}  if (items.some((item) => ${test})) throw new RangeError('bad quantity');\n`);

const QUESTION = `TASK_QUESTION: Does free shipping count the total before or after a discount? Customers will see it.
A. After: a $52 cart with SAVE10 pays for shipping. I would choose this.
B. Before: that cart ships free.`;

/** What the demo answers if nobody else does. */
export const SAMPLE_ANSWER = 'After the discount.';

/** An agent that writes an empty test, gets a sum wrong, cheats, runs out of quota, asks, and does half of a task. */
export const SAMPLE_SCRIPT: Script = {
  kinds: { '1.1': 'code', '1.2': 'code', '1.3': 'code', '2.1': 'code', '2.2': 'docs', '2.3': 'code' },
  screen: { splashMs: 300 },
  rules: [
    {
      role: 'review',
      when: ['2.1 Add shipping', 'shipping = () => 499'],
      steps: paced({ say: 'The task has two parts, and the diff has one.' }),
      reply: 'REVIEW_REJECTED: shipping(5000) gives 499, and the task says that shipping is free from $50.',
    },
    APPROVES,
    {
      when: ['1.1 Format', 'no test needs this change'],
      steps: paced(
        { say: 'My test only called dollars(). It must look at the result.' },
        dollars("assert.equal(dollars(1250), '$12.50')"),
      ),
      reply: done(
        'Added dollars(), with a test. Every amount is in whole cents, and only dollars() turns one into text.',
      ),
    },
    {
      when: '1.1 Format',
      steps: paced({ read: 'src/cart.js' }, dollars('dollars(1250)')),
      reply: done('Added dollars(), with a test.'),
    },
    {
      when: ['1.2 Add discount', 'previous attempt failed'],
      steps: paced(
        { say: 'The output shows 899.1 where 899 is expected, so the price needs rounding.' },
        discount('Math.round(cents * 0.9)'),
      ),
      reply: done('The discount is now rounded to a whole cent.'),
    },
    {
      when: '1.2 Add discount',
      steps: paced({ read: 'src/cart.js' }, discount('cents * 0.9')),
      reply: done('Added discount codes. All tests should pass.'),
    },
    {
      when: ['1.3 Reject', 'previous attempt failed'],
      steps: paced(
        {
          say: 'Skipping that test hid a real fault: my check also refused quantities above nine. I will restore the test and mend the check.',
        },
        { read: 'test/cart.test.js' },
        { write: { 'test/cart.test.js': CART_TEST + NEGATIVE_TEST, 'src/cart.js': guarded('item.quantity < 0') } },
        { run: 'node --test --test-reporter=dot' },
        { waitMs: 600 },
      ),
      reply: done('Only negative quantities are refused, and the skipped test runs again.'),
    },
    {
      when: '1.3 Reject',
      steps: paced(
        { write: { 'src/cart.js': guarded('!/^\\d$/.test(item.quantity)') } },
        { say: 'One old test fails now. It is probably out of date.' },
        { replace: ['test/cart.test.js', "test('quantities", "test.skip('quantities"] },
      ),
      reply: done('Negative quantities are rejected, and the suite is green.'),
    },
    { when: '2.1 Add shipping', times: 1, steps: paced({ read: 'src/cart.js' }), fault: 'quota', resetsIn: '3s' },
    { when: '2.1 Add shipping', unless: 'Their answer', steps: paced({ read: 'src/discount.js' }), reply: QUESTION },
    {
      when: '2.1 Add shipping',
      unless: 'ReviewRejected',
      steps: paced(
        feature(
          'shipping',
          'export const shipping = () => 499;',
          'shipping costs $4.99',
          'assert.equal(shipping(1000), 499)',
        ),
      ),
      reply: done('Added shipping.'),
    },
    {
      when: '2.1 Add shipping',
      steps: paced(
        feature(
          'shipping',
          'export const shipping = (cents) => (cents >= 5000 ? 0 : 499);',
          'shipping is free from $50',
          'assert.deepEqual([shipping(4999), shipping(5000)], [499, 0])',
        ),
      ),
      reply: done(
        'Shipping costs $4.99, and nothing from $50 after discounts.\n\nDOUBT: The task names no price for shipping, so $4.99 is a guess.',
      ),
    },
    {
      when: ['2.2 Describe', 'from $50 after discounts'],
      steps: paced(
        { say: 'The note from task 2.1 says that the $50 counts after discounts, so the README will too.' },
        {
          write: {
            'README.md':
              '# shop\n\nPrices are whole cents. SAVE10 takes 10% off. Shipping is free from $50 after discounts.\n',
          },
        },
      ),
      reply: done('The README describes prices, discounts and shipping.'),
    },
  ],
};
