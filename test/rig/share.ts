/**
 * The cases of a long sweep that are to run: all of them, unless `AGY_RUNNER_TEST_THIRD` is a number. Then it is every
 * third, and three numbers in a row cover all. `.ci/run` sets it, to stay within its time.
 */
export function shareOf(cases) {
  const third = process.env.AGY_RUNNER_TEST_THIRD;
  return third ? cases.filter((_, index) => (index + Number(third)) % Math.min(3, cases.length) === 0) : cases;
}
