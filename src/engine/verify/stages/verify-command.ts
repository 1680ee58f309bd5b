import { posix } from 'node:path';
import { verifyCommandsOf } from '../../checklist/model.ts';
import { allows } from '../../checklist/permissions.ts';
import { listSome } from '../../text/format.ts';
import type { Change, Overrides } from '../changes.ts';
import { type Check, type CheckResult, dataOfResult, describeResult, STAGE_MINUTES } from '../checks.ts';
import { combine, failed, type Judgement, NOTHING_FOUND, type Policy, passed } from '../judgement.ts';
import type { Readers } from '../ports.ts';
import {
  looksLikeCheck,
  looksLikeProduct,
  makeRulesOf,
  pathsRunBy,
  scriptsAmong,
  withPackageScripts,
} from '../scripts.ts';
import { withOldSetUp } from '../tampering/embedded-tests.ts';
import { affectsOldTests } from '../tampering/test-edits.ts';
import type { Stage, StageInput, Tools } from './stage.ts';

/** The files that hold the scripts of a command, and how to read them. */
const SCRIPT_HOLDERS = [
  { path: 'package.json', calledBy: /\b(npm|pnpm|yarn|bun)\b/, expand: withPackageScripts },
  { path: 'Makefile', calledBy: /\bmake\b/, expand: makeRulesOf },
];

/** The task's own `verify` commands. Each must pass as the task left it, and with the old form of what it runs. */
export const verifyCommand: Stage = {
  id: 'verify',
  async judge(input, policy, tools) {
    let judgement = NOTHING_FOUND;
    for (const command of verifyCommandsOf(policy.task)) {
      if (!judgement.failure) judgement = combine(judgement, await judgeCommand(command, input, policy, tools));
    }
    return judgement;
  },
};

export const verifyCheck = (command: string): Check => ({
  name: 'verify',
  stage: 'verify',
  folder: '',
  command,
  timeoutMinutes: STAGE_MINUTES.verify,
});

async function judgeCommand(
  command: string,
  { changes, edits }: StageInput,
  { task, permissions, settings }: Policy,
  tools: Tools,
): Promise<Judgement> {
  const check = verifyCheck(command);
  const result = onlyResult(await tools.run([check]));
  const data = { command, ...dataOfResult(result) };
  if (result.outcome !== 'passed') {
    const message = `the task's verify command (${command}) ${describeResult(result)}`;
    return failed('verify', { kind: 'TestsFailed', message, output: result.output }, { data });
  }
  if (allows(permissions, 'test-changes')) return passed('verify', command, { data });

  const failsWith = async (overrides: Overrides): Promise<{ message: string; output: string } | null> => {
    if (Object.keys(overrides).length === 0) return null;
    const description = `with the old form of ${listSome(Object.keys(overrides))}`;
    const { outcome, output } = onlyResult(
      await tools.runInCopy({ purpose: 'old files', description, overrides }, [check]),
    );
    return outcome === 'passed'
      ? null
      : { message: `the task's verify command (${command}) fails ${description}`, output };
  };
  const { scripts, product } = await oldFormsOf(command, changes, task.text, tools);
  const tampering = await failsWith(scripts);
  if (tampering) return failed('verify', { kind: 'TestsTampered', ...tampering, needs: 'test-changes' }, { data });

  // It may also reach tests and helpers that it does not name.
  const testSide = Object.entries(edits.undo).filter(([path]) => edits.altered.includes(path) && !(path in scripts));
  const changedTests = await failsWith(Object.fromEntries(testSide));
  if (changedTests && settings.verification.changedTests === 'block') {
    return failed('verify', { kind: 'TestsTampered', ...changedTests, needs: 'test-changes' }, { data });
  }
  const doubt = changedTests ?? (await failsWith(product));
  return passed('verify', command, { data, flags: doubt ? [{ kind: 'changedTests', message: doubt.message }] : [] });
}

function onlyResult([result]: CheckResult[]): CheckResult {
  if (!result) throw new Error("the task's verify command was not run");
  return result;
}

/** What the command runs and the task has changed, as it was. The product's own files are kept apart. */
async function oldFormsOf(
  command: string,
  changes: Change[],
  taskText: string,
  readers: Readers,
): Promise<{ scripts: Overrides; product: Overrides }> {
  const old = changes.filter(({ before }) => before !== null);
  const scripts: Overrides = {};
  const product: Overrides = {};
  const commands = [command];
  for (const { path, expand } of SCRIPT_HOLDERS.filter(({ calledBy }) => calledBy.test(command))) {
    const before = (await readers.base.read(path)) ?? '';
    const script = expand(command, before);
    if (script === null) continue;
    commands.push(script);
    const change = old.find((each) => each.path === path);
    const after = change && (await readers.texts(change)).after;
    if (after && expand(command, after) !== script)
      scripts[path] = { content: withOldSetUp(path, before, after, true) ?? before };
  }

  const started = commands.flatMap((each) => pathsRunBy(each, ''));
  const run = await scriptsAmong(
    old.map(({ from, path }) => from ?? path),
    started,
    readers.base,
  );
  for (const change of old) {
    const path = change.from ?? change.path;
    if (!run.has(path) || change.before === null || !(await affectsOldTests(change, readers))) continue;
    const isTasksSubject = !looksLikeCheck(path) && taskText.includes(posix.basename(path));
    (looksLikeProduct(path) || isTasksSubject ? product : scripts)[path] = { blob: change.before };
  }
  return { scripts, product };
}
