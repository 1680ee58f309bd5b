// A small plan in each format. Each has the two tasks "Add the cart" and "Add the receipt", unless `tasks` says otherwise.

const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const CYCLE = '- [ ] **Step 1: Write a failing test**\n- [ ] **Step 2: Write the code**\n- [ ] **Step 3: Commit**\n';

/** `told` are texts that the first prompt must hold, from the plan or from its `documents`. */
export const PLANS = [
  {
    format: 'spec-kit',
    unit: 'box',
    path: 'specs/001-shop/tasks.md',
    text: '# Tasks: Shop\n\n## Phase 1: Core\n\nSell by weight.\n\n- [ ] T001 [P] Add the cart\n- [ ] T002 [US1] Add the receipt\n',
    documents: { '.specify/memory/constitution.md': 'Whole cents.', 'specs/001-shop/contracts/cart.yaml': 'GET /cart' },
    told: ['Sell by weight.', 'Whole cents.', 'GET /cart'],
  },
  {
    format: 'Kiro',
    unit: 'box',
    path: '.kiro/specs/shop/tasks.md',
    text: '# Implementation Plan\n\n- [ ] 1. Shop\n  - [ ] 1.1 Add the cart\n    - _Requirements: 2.1_\n  - [ ] 1.2 Add the receipt\n',
    documents: { '.kiro/steering/tech.md': 'Use Lua.', '.kiro/specs/shop/design.md': 'One table.' },
    told: ['Requirements: 2.1', 'Use Lua.', 'One table.'],
  },
  {
    format: 'OpenSpec',
    unit: 'box',
    path: 'openspec/changes/shop/tasks.md',
    text: '## 1. Shop\n\n- [ ] 1.1 Add the cart\n- [ ] 1.2 Add the receipt\n',
    documents: {
      'openspec/changes/shop/proposal.md': 'Why: queues.',
      'openspec/changes/shop/specs/cart/spec.md': 'It SHALL add up.',
      'openspec/config.yaml': `# ${'An example. '.repeat(900)}\ncontext: |\n  Whole cents.\n`,
    },
    told: ['Why: queues.', 'It SHALL add up.', 'Whole cents.'],
  },
  {
    format: 'spec-workflow',
    unit: 'box',
    path: '.spec-workflow/specs/shop/tasks.md',
    text: '# Tasks Document\n\n- [ ] 1. Add the cart\n  - File: cart.lua\n- [ ] 2. Add the receipt\n',
    documents: { '.spec-workflow/steering/tech.md': 'Use Lua.' },
    told: ['File: cart.lua', 'Use Lua.'],
  },
  {
    format: 'BMAD spec',
    unit: 'heading',
    path: '_bmad-output/specs/spec-shop/stories/1-cart.md',
    text: "---\ntitle: 'Add the cart'\nstatus: 'ready-for-dev'\ncontext: ['{project-root}/docs/money.md']\n---\n\n## Intent\n\nSell by weight.\n\n## Tasks & Acceptance\n\n**Execution:**\n- [ ] `cart.lua` -- write it\n- [ ] `cart_spec.lua` -- test it\n\n**Acceptance Criteria:**\n- Given an empty cart, then the total is zero\n",
    documents: { '_bmad-output/specs/spec-shop/SPEC.md': 'Whole cents.' },
    tasks: 1,
    told: ['Sell by weight.', 'the total is zero', 'Whole cents.', 'Read these first: docs/money.md'],
  },
  {
    format: 'superpowers or ralphex',
    unit: 'heading',
    path: 'docs/superpowers/plans/shop.md',
    text: `# Shop\n\n**Goal:** Sell by weight.\n\n### Task 1: Add the cart\n\n${CYCLE}\n### Task 2: Add the receipt\n\n${CYCLE}\n## Technical Details\n\nWhole cents.\n`,
    told: ['Step 3: Commit', 'Sell by weight.', 'Whole cents.'],
  },
  {
    format: 'Conductor',
    unit: 'parent',
    path: 'conductor/tracks/shop/plan.md',
    text: '## Phase 1: Shop\n- [ ] Task: Add the cart\n    - [ ] Write tests\n    - [ ] Implement it\n- [ ] Task: Add the receipt\n    - [ ] Implement it\n',
    documents: { 'conductor/workflow.md': 'Tests come first.', 'conductor/tracks/shop/spec.md': 'It adds up.' },
    told: ['Write tests', 'Tests come first.', 'It adds up.'],
  },
  {
    format: 'BMAD story',
    unit: 'parent',
    path: '_bmad-output/implementation-artifacts/1-1-shop.md',
    text: '# Story 1.1: Shop\n\n## Acceptance Criteria\n\n1. It adds up.\n\n## Tasks / Subtasks\n\n- [ ] Add the cart (AC: 1)\n  - [ ] Do not round\n- [ ] Add the receipt\n  - [ ] Print it\n\n## Dev Notes\n\nWhole cents.\n',
    told: ['Do not round', 'It adds up.', 'Whole cents.'],
  },
  {
    format: 'Backlog.md ticket',
    unit: 'file',
    path: 'backlog/tasks/task-7 - Cart.md',
    text: '---\nid: TASK-7\ntitle: Add the cart\nstatus: To Do\n---\n\n## Description\n\nSell by weight.\n\n## Acceptance Criteria\n\n- [ ] #1 It adds up\n- [ ] #2 It can be emptied\n',
    tasks: 1,
    told: ['Sell by weight.', 'It can be emptied'],
  },
  {
    format: 'GSD roadmap',
    unit: 'box',
    path: '.planning/ROADMAP.md',
    text: '# Roadmap\n\n- [ ] 01-01-PLAN.md — Add the cart\n- [ ] 01-02-PLAN.md — Add the receipt\n',
    documents: { '.planning/phases/01-shop/01-01-PLAN.md': '<task>Weigh it</task>' },
    told: ['Weigh it'],
  },
  {
    format: 'Markdown checklist',
    unit: 'box',
    path: '.ralph/fix_plan.md',
    text: '# Fix plan\n\nSell by weight.\n\n## High\n\n- [ ] Add the cart\n- [ ] Add the receipt\n',
    documents: { 'AGENTS.md': 'Use Lua.' },
    told: ['Sell by weight.', 'Use Lua.', '- Add the receipt'],
  },
  {
    format: 'Ralph prd.json',
    unit: 'story',
    path: 'scripts/ralph/prd.json',
    text: json({
      project: 'Shop',
      description: 'Sell by weight.',
      userStories: [
        { id: 'US-002', title: 'Add the receipt', priority: 2, passes: false, notes: '"passes": false' },
        { id: 'US-001', title: 'Add the cart', acceptanceCriteria: ['It adds up'], priority: 1, passes: false },
      ],
    }),
    ticked: (text) => text.replace(/("passes": )false/g, '$1true'),
    told: ['Sell by weight.', 'It adds up'],
  },
  {
    format: 'Task Master',
    unit: 'task',
    path: '.taskmaster/tasks/tasks.json',
    text: json({
      master: {
        tasks: [
          { id: 1, title: 'Add the receipt', priority: 'high', dependencies: [2], status: 'pending' },
          {
            id: 2,
            title: 'Add the cart',
            testStrategy: 'Weigh it',
            status: 'pending',
            subtasks: [{ id: 1, title: 'Do not round' }],
          },
        ],
      },
    }),
    ticked: (text) => text.replaceAll('"pending"', '"done"'),
    told: ['Weigh it', 'Do not round'],
  },
].map((plan) => ({ tasks: 2, documents: {}, ticked: (text) => text.replaceAll('[ ]', '[x]'), ...plan }));

export const planIn = (format) => PLANS.find((plan) => plan.format.startsWith(format));

/** The contents of a project that has this plan, and no `tasks.md`. */
export const withPlan = ({ path, text, documents }, more = {}) => ({
  tasks: null,
  ...more,
  files: { [path]: text, ...documents, ...more.files },
});

/** A rule for an agent that does this part of the shop. */
export const builds = (part, ...steps) => ({
  when: `Add the ${part}`,
  times: 1,
  steps: [{ write: { [`${part}.lua`]: `return "${part}"\n` } }, ...steps],
});
