import { SAMPLE_FILES } from './sample.ts';
import type { Script, Step } from './simulator/script.ts';
import { APPROVES, done, feature, paced } from './steps.ts';

export const LANES_FILES: Record<string, string> = {
  ...SAMPLE_FILES,
  'tasks.md': `# Shop

- [ ] 1. Rename subtotal to cartTotal <!-- runner after: [] -->
- [ ] 2. Add the sales tax <!-- runner after: [] -->
- [ ] 3. Format prices as dollars <!-- runner after: [] -->
- [ ] 4. Add discount codes <!-- runner after: [] -->
- [ ] 5. Add shipping, free from $50 <!-- runner after: [] -->
- [ ] 6. Print a receipt <!-- runner after: [2, 3] -->
`,
};

const renamed = (path: string): Record<string, string> => ({
  [path]: (SAMPLE_FILES[path] ?? '').replaceAll('subtotal', 'cartTotal'),
});

const tax = (total: string): Step =>
  feature(
    'tax',
    `import { ${total} } from './cart.js';\n\nexport const tax = (items) => Math.round(${total}(items) * 0.08);`,
    'the tax is 8%',
    'assert.equal(tax([{ cents: 1000, quantity: 1 }]), 80)',
  );

const thinking = (milliseconds: number): Step[] => [{ read: 'src/cart.js' }, { waitMs: milliseconds }];

/** Tasks 1 and 2 each pass alone, and their sum does not: one renames the function that the other calls. */
export const LANES_SCRIPT: Script = {
  kinds: { 1: 'code', 2: 'code', 3: 'code', 4: 'code', 5: 'code', 6: 'code' },
  screen: { splashMs: 300 },
  rules: [
    APPROVES,
    {
      when: '## Task\n\n1. Rename',
      steps: paced(...thinking(1000), { write: { ...renamed('src/cart.js'), ...renamed('test/cart.test.js') } }),
      reply: done('subtotal() is now cartTotal().'),
    },
    {
      when: ['## Task\n\n2. Add the sales tax', 'cartTotal().'],
      steps: paced({ say: 'Task 1 has renamed subtotal() to cartTotal(), so I will call that.' }, tax('cartTotal')),
      reply: done('Added tax(), which is 8% of cartTotal().'),
    },
    {
      when: '## Task\n\n2. Add the sales tax',
      steps: paced(...thinking(5000), tax('subtotal')),
      reply: done('Added tax(), which is 8% of subtotal().'),
    },
    {
      when: '## Task\n\n3. Format',
      steps: paced(
        ...thinking(3000),
        feature(
          'dollars',
          "export const dollars = (cents) => '$' + (cents / 100).toFixed(2);",
          'cents become dollars',
          "assert.equal(dollars(1250), '$12.50')",
        ),
      ),
      reply: done('Added dollars().'),
    },
    {
      when: '## Task\n\n4. Add discount',
      steps: paced(
        ...thinking(3000),
        feature(
          'discount',
          "export const discount = (cents, code) => (code === 'SAVE10' ? Math.round(cents * 0.9) : cents);",
          'SAVE10 takes 10% off',
          "assert.equal(discount(999, 'SAVE10'), 899)",
        ),
      ),
      reply: done('Added discount(), which knows SAVE10.'),
    },
    {
      when: '## Task\n\n5. Add shipping',
      steps: paced(
        ...thinking(3000),
        feature(
          'shipping',
          'export const shipping = (cents) => (cents >= 5000 ? 0 : 499);',
          'shipping is free from $50',
          'assert.equal(shipping(5000), 0)',
        ),
      ),
      reply: done('Shipping costs $4.99, and nothing from $50.'),
    },
    {
      when: '## Task\n\n6. Print',
      steps: paced(
        { read: 'src/tax.js' },
        feature(
          'receipt',
          "import { dollars } from './dollars.js';\nimport { tax } from './tax.js';\n\nexport const receipt = (items) => 'Tax: ' + dollars(tax(items));",
          'the receipt shows the tax',
          "assert.equal(receipt([{ cents: 1000, quantity: 1 }]), 'Tax: $0.80')",
        ),
        { evidence: { 'receipt.txt': '> receipt([{ cents: 1000, quantity: 1 }])\nTax: $0.80\n' } },
      ),
      reply: done('Added receipt(), which uses tax() and dollars().'),
    },
  ],
};
