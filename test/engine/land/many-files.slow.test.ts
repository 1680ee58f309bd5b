import { describe, expect, test } from 'vitest';
import { MAX_LISTED_FILES } from '../../../src/engine/log/evidence.ts';
import { InProcessProject } from '../../rig/in-process.ts';
import { adds } from '../../rig/project.ts';

const idle = (name) => adds(name, { steps: [] });

describe('the work of a task run with --task does not count for a failed one', () => {
  test.each([1, MAX_LISTED_FILES + 1])('when it is %i new files', async (count) => {
    const files = Array.from({ length: count }, (_, index) => [`two/${index}.lua`, `return ${index}\n`]);
    const project = new InProcessProject({
      tasks: '- [ ] 1. Add one\n- [ ] 2. Add two\n',
      rules: [idle('one'), adds('two', { steps: [{ write: Object.fromEntries(files) }] })],
    });
    await project.exits(2);
    await project.exits(0, '--task', '2');
    await project.exits(2, '--retry-failed');
    expect(project.marks()).toBe('!x');
    expect(project.halt().kind).toBe('NoChanges');
  });
});
