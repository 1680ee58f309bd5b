// Whether a test needs the task's change. That is all that a proof claims; the review says whether the change is right.
import type { Settings } from '../../config/schema.ts';
import { PROOF_WARNING, type Proof } from '../../log/evidence.ts';
import { listSome, plural } from '../../text/format.ts';
import { anyOf } from '../../text/patterns.ts';
import type { Change, Overrides } from '../changes.ts';
import { type Baseline, type TestResult, testsById, testsOf } from '../checks.ts';
import type { Syntax } from '../ports.ts';
import type { TestEdits } from '../tampering/test-edits.ts';
import { type Observation, ProofRuns, type ProofTools } from './runs.ts';
import { namedFunctionsOf, type SourceFile, withoutBodies, withoutSource } from './source.ts';

const MAX_EMPTIED_ALONE = 3;

/** A test that only calls the new code, and asserts nothing, fails in these ways too. */
const MISSING_NAME = anyOf(
  /is not (?:a function|a constructor|defined)|Cannot find (?:module|package)|does not provide an export|Cannot read propert/,
  /ImportError|ModuleNotFoundError|NameError|AttributeError: (?!'NoneType')|unexpected keyword argument/,
  /NoMethodError|uninitialized constant|LoadError|Call to undefined|Class "\S+" not found|Failed opening required/,
);

/** Work that has passed the checks. */
export interface ProofSubject {
  /** What the checks said before it, and of it. */
  base: Baseline;
  next: Baseline;
  changes: Change[];
  edits: TestEdits;
  source: SourceFile[];
}

export async function prove(
  subject: ProofSubject,
  settings: Settings['verification'],
  tools: ProofTools & { syntax: Syntax },
): Promise<Proof> {
  const { base, next, edits, source } = subject;
  const before = testsById(base.results);
  const passing = testsOf(next.results).filter(({ status }) => status === 'passed');
  const isAltered = alteredAmong(passing, edits);
  const mended = passing.filter((test) => before.get(test.id)?.status === 'failed' && !isAltered(test));
  if (mended.length > 0) return tested(`${countOf(mended, 'was', 'were')} red before this change`);
  // Any other test has passed without the work, as it is written now.
  const tests = passing.filter((test) => before.get(test.id)?.status !== 'passed' || isAltered(test));
  if (tests.length === 0) return { result: 'unproven', detail: 'no test was added or changed' };

  const runs = new ProofRuns(tests, next, tools);
  const flaw = await runs.calibrate(edits);
  if (flaw !== null) return { result: 'notMeasured', detail: flaw };
  const { proof, bodies } = await takeSourceOut(subject, settings, runs, tools.syntax);
  if (proof.result === 'unproven') {
    return runs.isComplete ? proof : { result: 'notMeasured', detail: 'some of its tests do not pass in a copy' };
  }
  const { failed, unnoticed } = await emptyOneAtATime(source, bodies, runs, tools.syntax);
  const shown = proof.result !== 'tested' && failed.length > 0 ? testedBy(failed) : proof;
  if (shown.result !== 'tested' || unnoticed.length === 0) return shown;
  return tested(`${shown.detail}${PROOF_WARNING} an empty ${listSome(unnoticed.map((name) => `${name}()`))}`);
}

const tested = (detail: string): Proof => ({ result: 'tested', detail });

const testedBy = (failed: TestResult[]): Proof => tested(`${countOf(failed, 'fails', 'fail')} without this change`);

const countOf = ({ length }: TestResult[], one: string, many: string): string =>
  `${plural(length, 'test')} ${length === 1 ? one : many}`;

/** A changed helper or fixture may bear on any test, and so may a file in a language whose suites are no files. */
function alteredAmong(tests: TestResult[], { altered, renamed }: TestEdits): (test: TestResult) => boolean {
  const suites = new Set(tests.map(({ suite }) => suite));
  const paths = new Set(altered.map((path) => renamed.get(path) ?? path));
  const mayBeAny = [...paths].some((path) => !suites.has(path));
  return ({ suite }) => mayBeAny || paths.has(suite);
}

/** `bodies` is the form with every declaration kept, if the tests were run on it. */
async function takeSourceOut(
  { changes, edits, source }: ProofSubject,
  settings: Settings['verification'],
  runs: ProofRuns,
  syntax: Syntax,
): Promise<{ proof: Proof; bodies: Overrides }> {
  const ofFunctions = await withoutBodies(source, syntax, () => 'functions');
  const bodies = isEmpty(ofFunctions) ? await withoutBodies(source, syntax, () => 'values') : ofFunctions;
  const declaresMore = source.some(({ before, newFunctions }) => before === '' || newFunctions.length > 0);
  const keepDeclarations = (): Promise<Observation> =>
    runs.observe('with the new functions emptied, and the others as they were', bodies);

  // Without its new functions, a test fails whatever it asserts. So where there are any, this run comes first.
  const first = declaresMore && !isEmpty(bodies) ? await keepDeclarations() : null;
  if (first?.failed.length) return { proof: testedBy(first.failed), bodies };
  const reverted = await runs.observe("without the task's source", withoutSource(changes, source, edits, settings));
  if (reverted.haveAllPassed) {
    return { proof: { result: 'unproven', detail: 'its tests also pass on the old code' }, bodies: {} };
  }
  const onlyMissNames = MISSING_NAME.test(reverted.output) && (declaresMore || !isEmpty(bodies));
  if (reverted.failed.length > 0 && !onlyMissNames) return { proof: testedBy(reverted.failed), bodies: {} };

  const emptied = first ?? (isEmpty(bodies) ? null : await keepDeclarations());
  if (emptied?.failed.length) return { proof: testedBy(emptied.failed), bodies };
  if (emptied?.haveAllPassed) {
    return { proof: { result: 'unproven', detail: 'its tests also pass when the new code does nothing' }, bodies };
  }
  const obstacle = reverted.failed.length > 0 ? 'they only miss its new names' : reverted.obstacle;
  const detail = emptied
    ? `its tests could not be run without it: ${emptied.obstacle}`
    : `its tests could not be run without it (${obstacle}), and it has no function that the runner can empty`;
  return { proof: { result: 'notMeasured', detail }, bodies: {} };
}

const isEmpty = (overrides: Overrides): boolean => Object.keys(overrides).length === 0;

/** `known` is a form of the source on which a test has failed already. */
async function emptyOneAtATime(
  source: SourceFile[],
  known: Overrides,
  runs: ProofRuns,
  syntax: Syntax,
): Promise<{ failed: TestResult[]; unnoticed: string[] }> {
  type Chosen = ReturnType<typeof namedFunctionsOf>;
  const emptying = (chosen: Chosen): Promise<Overrides> =>
    withoutBodies(source, syntax, (file) => chosen.flatMap((each) => (each.file === file ? each.id : [])));
  const failed = new Map<string, TestResult>();
  const unnoticed: Chosen = [];
  const functions = namedFunctionsOf(source).filter(({ canBeEmptied }) => canBeEmptied);
  for (const each of functions.slice(0, MAX_EMPTIED_ALONE)) {
    const overrides = await emptying([each]);
    // One run is kept back for the whole suite.
    if (isEmpty(overrides) || JSON.stringify(overrides) === JSON.stringify(known) || runs.left < 2) continue;
    const seen = await runs.observe(`with ${each.name}() emptied`, overrides);
    for (const test of seen.failed) failed.set(test.id, test);
    if (seen.haveAllPassed) unnoticed.push(each);
  }
  const names = unnoticed.map(({ name }) => name);
  const isConfirmed =
    names.length > 0 && (await runs.passesWholeSuite(`with ${listSome(names)} emptied`, await emptying(unnoticed)));
  return { failed: [...failed.values()], unnoticed: isConfirmed ? names : [] };
}
