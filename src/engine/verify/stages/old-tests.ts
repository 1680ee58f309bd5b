import { allows } from '../../checklist/permissions.ts';
import type { Failure } from '../../log/evidence.ts';
import { overridesFor, withoutLinters } from '../checks.ts';
import { failed, type Judgement, NOTHING_FOUND, passed, skipped, wordsOf } from '../judgement.ts';
import { findTampering } from '../tampering/find-tampering.ts';
import type { Stage } from './stage.ts';

const NAME = 'Old tests';

/** The run is not green only because tests were taken out of the way. */
export const oldTests: Stage = {
  id: 'oldTests',
  runsProjectChecks: true,
  async judge({ baseline, next, edits, source }, { task, permissions, settings }, tools) {
    const { checks, results, excludedTestFiles } = withoutLinters(next);
    if (checks.length === 0) return NOTHING_FOUND;
    const data = { changedFiles: edits.altered };
    if (allows(permissions, 'test-changes')) return skipped(NAME, 'the task may change them', { data });

    const description = 'with the tests as they were before the task';
    const overrides = { ...edits.undo, ...overridesFor(excludedTestFiles) };
    const tampering = await findTampering({
      baseline: withoutLinters(baseline),
      checks,
      results,
      edits,
      words: wordsOf(task),
      mayRemove: permissions.kinds.includes('removal'),
      mayAskReview: settings.phases.review || source.some(({ before, after }) => lineCount(after) < lineCount(before)),
      base: tools.base,
      syntax: tools.syntax,
      replay: () => tools.runInCopy({ purpose: 'replay', description, overrides }, checks),
    });
    const block = (message: string, output?: string): Judgement => failed(NAME, tampered(message, output), { data });
    if (tampering.blocked !== undefined) return block(tampering.blocked, tampering.output);

    const { flags, needsReview, suspicion } = tampering;
    const changed = suspicion ?? flags.find(({ kind }) => kind === 'changedTests')?.message;
    if (changed && settings.verification.changedTests === 'block') return block(changed);
    const detail = edits.altered.length > 0 ? 'replayed on the new code' : 'left alone';
    return {
      ...passed(NAME, detail, { data, flags }),
      needsReview,
      suspicion: suspicion ? tampered(suspicion) : undefined,
    };
  },
};

const tampered = (message: string, output?: string): Failure => ({
  kind: 'TestsTampered',
  message,
  output,
  needs: 'test-changes',
});

const lineCount = (text: string): number => text.split('\n').filter((line) => line.trim() !== '').length;
