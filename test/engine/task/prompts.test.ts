import { expect, test } from 'vitest';
import { parseChecklist } from '../../../src/engine/checklist/parse.ts';
import { parseSettings } from '../../../src/engine/config/settings.ts';
import { taskPrompt } from '../../../src/engine/task/prompts/task-prompt.ts';

const { checklist } = parseSettings({}, '');
const tasksOf = (source) => parseChecklist(source, 'tasks.md', checklist).tasks;

test('a template expands once, and the default prompt has the task with all around it and no marker on a line of its own', () => {
  const [task] = tasksOf('# API\nUse REST.\n- [ ] Group\n  - [ ] Print {workspace} $&\n    Details.\n');
  const prompt = (promptTemplate) =>
    taskPrompt({
      task,
      permissions: { given: [], inferred: [], kinds: [] },
      settings: parseSettings({ promptTemplate }, ''),
      workspace: '/w',
      tasksFile: 't.md',
      context: 'Use REST. Read design.md.',
      checks: [],
      redTests: [],
      expectedFailures: [],
      paths: ['a.js'],
      planDocuments: [],
      notes: '',
      fromPerson: '',
      recentSubjects: null,
    });
  const template = '{task}|{taskLine}|{lineNumber}|{tasksFile}|{workspaceContext}|{team}|{other} "TASK_COMPLETED"';
  expect(prompt({ template, prefix: '{workspace}', suffix: 'End', variables: { team: 'red' } })).toBe(
    '/w\n\nPrint {workspace} $&|- [ ] Print {workspace} $&|4|t.md|a.js|red|{other} "TASK_COMPLETED"\n\nEnd',
  );
  expect(prompt({})).toMatch(
    /Print \{workspace\}[\s\S]*Details\.[\s\S]*Group[\s\S]*API[\s\S]*Use REST\.[\s\S]*design\.md/,
  );
  expect(prompt({})).not.toMatch(/^\W*TASK_/m);
});
