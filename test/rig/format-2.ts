// The project of the runs in test/fixtures/format-2, which scripts/record-fixtures.ts has recorded.

import { CALCULATOR, DIRECT } from './calculator.ts';
import { independent } from './lanes.ts';
import { playing } from './playing.ts';
import { fieldsPrinted } from './public-output.ts';

/** For an agent: waits until the run's log has so many events of a type. */
export const awaits = (type, count = 1) =>
  `until test $(cat "$HOME"/project/.antigravity/runs/*/events.jsonl | grep -c '"type":"${type}"') -ge ${count}; do sleep 0.05; done`;

/** It changes what an old test expects, so its verdict has a replay and the flag `changedTests`. */
export const CHANGES_TEST =
  "sed -i 's/a \\* b/a * b * 2/' src/calc.js; sed -i 's/mul(2, 3), 6/mul(2, 3), 12/' test/calc.test.js";

export const addsPart = (id) => `echo 'n = ${id}' >> part${id}.lua`;

/** Task 1 lands while task 2 is in its session, so task 2 must be put on top of it. */
export const IN_LANES = {
  1: `${awaits('session.started', 2)}; ${CHANGES_TEST}`,
  2: `${addsPart(2)}; ${awaits('task.completed')}`,
};

/** A calculator with three tasks, of which the last needs the others. Every review approves. */
export function threeTasks({ plays, settings, ...contents } = {}) {
  const all = Object.entries({ 1: CHANGES_TEST, 2: addsPart(2), 3: addsPart(3), ...plays });
  const reviewing = (play) => `test $AGY_RUNNER_ROLE != review || { echo REVIEW_APPROVED; exit; }\n${play}`;
  return playing({
    tasks: `${independent('a factor of two to mul', 'two')}- [ ] 3. Add three\n`,
    files: CALCULATOR,
    plays: Object.fromEntries(all.map(([turn, play]) => [turn, turn.includes('.') ? play : reviewing(play)])),
    settings: { ...DIRECT, retry: { maxRetries: 1 }, ...settings },
    ...contents,
  });
}

/** The fields that `--json` and `status --json` print for a run in lanes with reviews, a replay and a rebase. */
export const fieldsOfLanes = () => fieldsPrinted(threeTasks({ plays: IN_LANES }), 0, '--jobs', '2', '--review');
