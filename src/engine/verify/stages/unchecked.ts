import { listSome } from '../../text/format.ts';
import { type CheckResult, testsOf } from '../checks.ts';
import { isNamedAsTest } from '../file-kinds.ts';

/** Says so if the project has test files, and its checks ran none. A test command that gives no names may have. */
export async function describeUnrunTests(
  results: CheckResult[],
  paths: () => Promise<string[]>,
): Promise<string | null> {
  const mayHaveRun = results.some(({ stage, tests }) => stage === 'test' && tests === null);
  const hasRun = testsOf(results).some(({ status }) => status !== 'skipped');
  if (results.length === 0 || mayHaveRun || hasRun) return null;
  const testFiles = (await paths()).filter(isNamedAsTest);
  return testFiles.length > 0
    ? `the project has test files (${listSome(testFiles, 3)}), but its checks ran no test`
    : null;
}
