import { listSome, plural } from '../text/format.ts';
import {
  type Baseline,
  type Check,
  type CheckResult,
  type DetectionGaps,
  describeCommand,
  describeResult,
  idsOf,
  isRed,
  lacksBuildAndTests,
  testsOf,
} from './checks.ts';
import { describeUnrunTests } from './stages/unchecked.ts';

const MAX_TESTS_NAMED = 10;

/** A sentence for each thing that a tick on top of this baseline does not stand for. */
export async function describeGaps(
  baseline: Baseline,
  gaps: DetectionGaps,
  paths: () => Promise<string[]>,
): Promise<string[]> {
  const { checks, results } = baseline;
  const expected = new Set(baseline.expectedFailures);
  const red = idsOf(testsOf(results).filter(isRed)).filter((id) => !expected.has(id));
  const skipped = idsOf(testsOf(results).filter(({ status }) => status === 'skipped'));
  const ofTests = (ids: string[], how: string): string | false =>
    ids.length > 0 &&
    `${plural(ids.length, 'test')} ${ids.length === 1 ? 'was' : 'were'} already ${how}: ${listSome(ids, MAX_TESTS_NAMED)}.`;
  const unrun = await describeUnrunTests(results, paths);
  const ofChecks = checks.flatMap((check) => {
    const result = results.find(({ name }) => name === check.name);
    return (result && describeGapOf(check, result)) || [];
  });
  return [
    lacksBuildAndTests(checks) && 'No build or test command was found at the start.',
    unrun !== null && `At the start, ${unrun}.`,
    ofTests(red, 'red'),
    red.length > 0 &&
      'While a test is red, its runner can fail for another reason unnoticed, as for too little coverage.',
    ofTests(skipped, 'skipped'),
    ...ofChecks,
    ...gaps.unreadable,
    ...gaps.notRun,
  ].filter((sentence) => sentence !== false);
}

export const describeMissingProgram = (check: Check): string =>
  `"${describeCommand(check)}" cannot run, because its program is not installed.`;

function describeGapOf(check: Check, result: CheckResult): string | null {
  const { command, script, stage, isFromCi } = check;
  const quoted = `"${describeCommand(check)}"`;
  if (result.rewrote) return `${quoted} is not run as a check, because it changes ${listSome(result.rewrote)}.`;
  if (stage === 'lint' && result.outcome !== 'passed') {
    if (result.isMissing) return describeMissingProgram(check);
    if (isFromCi)
      return `CI runs ${quoted}, and the runner does not, because it ${describeResult(result)} before any work.`;
    return `${quoted} ${describeResult(result)} before any work, so it blocks no task until it has passed once.`;
  }
  if (result.rest === 'failed')
    return `Apart from its red tests, ${quoted} also failed at the start, so what follows that failure does not run.`;
  const isCutShort =
    result.rest === undefined && testsOf([result]).some(isRed) && /&&|\n./.test(script?.text ?? command);
  return isCutShort ? `${quoted} ends at its red tests, so any command after them does not run.` : null;
}
