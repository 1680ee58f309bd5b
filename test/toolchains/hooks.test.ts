// The hooks never change which tests run. Each test below notes that it ran, so a plain run can be compared with a hooked one.

import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testRun } from '../rig/check.ts';
import { linesOf, temporaryFolder, writeFiles } from '../rig/files.ts';
import { shareOf } from '../rig/share.ts';
import { RUNNERS } from './projects/runners-and-flags.ts';

const RUNS = Number(process.env.HOOK_RUNS ?? 2);
const FLAGS_PER_RUN = 3;

/** Every flag is in one of these lists, whatever the random ones hold. */
const inGroups = (flags) =>
  Array.from({ length: Math.ceil(flags.length / FLAGS_PER_RUN) }, (_, index) => [
    flags.slice(index * FLAGS_PER_RUN, (index + 1) * FLAGS_PER_RUN),
  ]);

test.concurrent.each(shareOf(Object.entries(RUNNERS)))(
  '%s runs the same tests with the hooks as without',
  async (_, runner) => {
    const { files, command, flags, endings, modules } = runner;
    const root = writeFiles(temporaryFolder(), files);
    if (modules) symlinkSync(modules, join(root, 'node_modules'));
    const notes = join(root, 'ran.txt');
    const takeNotes = () => {
      const ran = existsSync(notes) ? linesOf(notes).sort() : [];
      rmSync(notes, { force: true });
      return ran;
    };
    const selections = new Set();

    const property = fc.asyncProperty(
      fc.shuffledSubarray(flags, { maxLength: FLAGS_PER_RUN }),
      fc.constantFrom('', ...endings),
      async (chosen, ending) => {
        const line = `export RAN='${notes}' PATH="$PWD/node_modules/.bin:$PATH"; ${[command, ...chosen, ending].join(' ')}`;
        const plain = await testRun(root, line, { stage: 'verify' });
        const ran = takeNotes();
        const hooked = await testRun(root, line);
        expect(takeNotes(), hooked.output).toEqual(ran);
        expect(hooked.exitCode, hooked.output).toBe(plain.exitCode);
        const passed = hooked.tests?.filter((each) => each.startsWith('passed') && /alpha|beta|dev/i.test(each));
        if (passed) expect(passed, hooked.output).toHaveLength(new Set(ran).size);
        if (passed && ran.length > 0) selections.add(String(ran));
      },
    );
    const examples = [
      [[], ''],
      ...inGroups(flags).map(([group], index) => [group, ['', ...endings][index % (endings.length + 1)]]),
    ];
    await fc.assert(property, { seed: 13, numRuns: examples.length + RUNS, examples, endOnFailure: true });
    expect(selections.size, 'the flags chose different tests, and their names were read').toBeGreaterThan(1);
  },
);
