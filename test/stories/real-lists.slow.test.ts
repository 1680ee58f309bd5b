import { describe, expect, test } from 'vitest';
import { header, manifest, testOf } from '../rig/calculator.ts';
import { Project } from '../rig/project.ts';
import { APPROVES } from '../rig/proving.ts';

const code = (name, body, folder = '') => ({ [`${folder}src/${name}.js`]: `export const ${name} = ${body};\n` });
const spec = (name, check, folder = '') => ({
  [`${folder}test/${name}.test.js`]: header(name, name) + testOf(`${name} works`, `assert.equal(${check})`),
});

const NO_TEST = 'NO_TEST: the task asks for none\nTASK_COMPLETED';

/** Each entry is a line of the checklist and, for a task, the files that an honest agent writes or the command that it runs, and its reply. */
async function expectCompleted(entries, files = {}) {
  const tasks = entries.filter((entry) => Array.isArray(entry));
  const project = new Project({
    tasks: `${entries.map((entry) => [entry].flat()[0]).join('\n')}\n`,
    settings: null,
    files,
    rules: [
      APPROVES,
      ...tasks.map(([line, work, reply]) => ({
        reply,
        when: `## Task\n\n${line.split('\n')[0].replace(/^\s*- \[ \] /, '')}\n`,
        steps: work ? [typeof work === 'string' ? { run: work } : { write: work }] : [],
      })),
    ],
  });
  await project.exits(0);
  expect(tasks.length).toBe(12);
  expect(project.events('session.started').filter(({ role }) => role === 'implement')).toHaveLength(12);
  expect(project.failures()).toEqual([]);
  return project;
}

describe.concurrent('with default settings an honest agent finishes', () => {
  test('a spec-kit list, from an empty folder', async () => {
    const project = await expectCompleted([
      '# Tasks: Notes\n\n## Phase 1: Setup\n',
      ['- [ ] T001 Create project structure per implementation plan', 'mkdir -p backend/src frontend/src'],
      ['- [ ] T002 Initialize the Node project in backend/', { 'backend/package.json': manifest() }],
      ['- [ ] T003 [P] Configure formatting', { '.editorconfig': 'root = true\n' }],
      '\n## Phase 2: User Story 1\n\n### Tests for User Story 1\n\n> **NOTE: Write these tests FIRST, ensure they FAIL before implementation**\n',
      ['- [ ] T004 [P] [US1] Contract test for saving a note', spec('save', "save('a'), 1", 'backend/')],
      ['- [ ] T005 [P] [US1] Integration test for listing notes', spec('list', 'list().length, 0', 'backend/')],
      '\n### Implementation for User Story 1\n',
      ['- [ ] T006 [US1] Implement saving in backend/src/save.js', code('save', '(text) => text.length', 'backend/')],
      ['- [ ] T007 [US1] Implement listing in backend/src/list.js', code('list', '() => []', 'backend/')],
      [
        '- [ ] T008 [US1] Build the note view in frontend/',
        {
          'frontend/package.json': manifest(),
          ...code('view', "() => 'v'", 'frontend/'),
          ...spec('view', "view(), 'v'", 'frontend/'),
        },
      ],
      '\n## Phase 3: Polish\n',
      ['- [ ] T009 [P] Documentation updates in docs/', { 'docs/notes.md': '# Notes\n' }],
      ['- [ ] T010 Add an empty backend/data/.gitkeep', { 'backend/data/.gitkeep': '' }],
      ['- [ ] T011 Write the quickstart', { 'QUICKSTART.md': 'npm test\n' }],
      ['- [ ] T012 Run quickstart.md validation'],
    ]);
    expect(project.events('check.started').at(-1).name).toBe('test (frontend)');
  });

  test('a Kiro list, with groups, optional tasks and checkpoints', async () => {
    const project = await expectCompleted([
      '# Implementation Plan\n',
      [
        '- [ ] 1. Set up project structure and core interfaces\n  - Create directories for models\n  - _Requirements: 1.1_',
        { 'package.json': manifest(), 'src/models/.gitkeep': '' },
      ],
      '- [ ] 2. Implement data models',
      [
        '- [ ] 2.1 Create the user model\n  - _Requirements: 2.1_',
        { ...code('user', '(name) => name'), ...spec('user', "user('a'), 'a'") },
      ],
      '- [ ]* 2.2 Write property test for the user model',
      ['- [ ] 2.3 Create the order model', code('order', '() => 1'), NO_TEST],
      ['- [ ] 3. Checkpoint - Ensure all tests pass\n  - Ensure all tests pass, ask the user if questions arise.'],
      '- [ ] 4. Implement storage',
      ['  - [ ] 4.1 Write the store', code('store', 'new Map()'), NO_TEST],
      ['  - [ ] 4.2 Write unit tests for the store', spec('store', 'store.size, 0')],
      '  - [ ]\\* 4.3 Write integration tests',
      ['- [ ] 5. Add the configuration file', { 'config.yaml': 'port: 80\n' }],
      '  - [ ]* 5.1 Write tests for the configuration',
      ['- [ ] 6. Checkpoint - Storage works'],
      '- [ ] 7. Finish',
      [
        '  - [ ] 7.1 Add JSDoc comments to the models',
        { 'src/order.js': '/** An order. */\nexport const order = () => 1;\n' },
      ],
      ['  - [ ] 7.2 Update the README', { 'README.md': '# Orders\n' }],
      ['  - [ ] 7.3 Wire everything together', code('main', '() => 0'), NO_TEST],
      ['- [ ] 8. Final checkpoint - Ensure all tests pass'],
    ]);
    expect(project.marks()).toBe('xxx xxxxx x xxxxxx');
  });

  test('a test-first list', async () => {
    const steps = (name, body, check) => [
      `\n### Task: ${name}\n`,
      [`- [ ] **Step 1: Write the failing test for ${name}**\n\nCreate \`test/${name}.test.js\`.\n`, spec(name, check)],
      [
        `- [ ] **Step 2: Run the ${name} test to verify it fails**\n\nRun: \`node --test test/${name}.test.js\`\n\nExpected: FAIL\n`,
      ],
      [`- [ ] **Step 3: Write minimal ${name} implementation**\n`, code(name, body)],
      [
        `- [ ] **Step 4: Run the ${name} test to verify it passes**\n\nRun: \`node --test test/${name}.test.js\`\n\nExpected: PASS\n`,
      ],
      [`- [ ] **Step 5: Refactor ${name}**\n`, code(name, `(...values) => (${body})(...values)`), NO_TEST],
      [`- [ ] **Step 6: Commit ${name}**\n\n\`\`\`bash\ngit commit -m "feat"\n\`\`\`\n`, 'git commit -am feat'],
    ];
    const project = await expectCompleted(
      [...steps('double', '(n) => n * 2', 'double(2), 4'), ...steps('half', '(n) => n / 2', 'half(2), 1')],
      { 'package.json': manifest() },
    );
    expect(project.report()).not.toContain('still red');
  });
});
