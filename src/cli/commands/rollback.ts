import { createInterface } from 'node:readline/promises';
import { askGit } from '../../adapters/git/plumbing.ts';
import { stagedAmong } from '../../adapters/git/status.ts';
import { LiveOutputs } from '../../adapters/store/live-outputs.ts';
import { readRun, runIds } from '../../adapters/store/runs.ts';
import { runPaths, withChecklistOf } from '../../adapters/workspace/run-paths.ts';
import { WorkspaceLock } from '../../adapters/workspace/workspace-lock.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { UserError } from '../../engine/errors.ts';
import { RunLog } from '../../engine/log/run-log.ts';
import { runServices } from '../../engine/run/options.ts';
import { planRollback } from '../../engine/run/rollback.ts';
import { plainText } from '../../engine/text/clean.ts';
import { listSome, plural, showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { complain } from '../exit.ts';
import { type Flags, loadProject } from '../project.ts';
import { chooseRun, claimsOfRun } from '../saved-run.ts';
import { launchOptions, type Wiring, wireRun } from '../wire.ts';

export default async function rollback(flags: Flags & { yes?: boolean }): Promise<number> {
  const given = loadProject(flags);
  if (runIds(given.stateFolder).length === 0) throw new UserError('There is no run, so there is nothing to roll back.');

  const runId = await chooseRun(given, flags);
  return WorkspaceLock.during(given, claimsOfRun(given, runId), async (lock) => {
    const reader = readRun(given.stateFolder, runId);
    const { started } = reader.state;
    if (!started) throw new UserError('No run has an unfinished task here, so there is nothing to roll back.');
    const project = withChecklistOf(given, reader.state);
    const place = runPaths(project, started.runId, started.worktree);
    const wiring: Wiring = { project, paths: place, lock, monitor: new LiveOutputs(), attended: false };
    const ports = await wireRun(wiring, reader, false);
    const log = new RunLog(reader.state, ports.journal, ports.clock, (event) => {
      if (event.type === 'notice') complain(event.message);
    });
    const { task, paths, apply } = await planRollback(
      runServices(ports, project.settings, launchOptions(wiring, {}), log),
    );
    const what = plainText(
      `${quote(task)} changed ${plural(paths.length, 'file')}${paths.length > 0 ? `: ${listSome(paths, 20)}` : ''}.`,
    );
    if (!flags.yes && !(await confirmed(what))) throw new UserError('Nothing was changed.');

    const { patch, conflicts, savedAt, tooLarge, unrestorable } = await apply();
    ports.writeReport(reader.state);
    // Git reads a patch's paths from the top of the repository.
    const prefix = await askGit(['rev-parse', '--show-prefix'], { cwd: place.workspace });
    const directory = prefix ? [`--directory=${prefix}`] : [];
    const applyPatch = showCommand(['git', '-C', place.workspace, 'apply', ...directory, patch]);
    const lines = [
      `Rolled back ${quote(task)}${paths.length > 0 ? `, which had changed ${listSome(paths, 20)}` : ''}.`,
    ];
    const addLineIfAny = (names: string[], text: string): void => {
      if (names.length > 0) lines.push(`${text}: ${listSome(names, 20)}`);
    };
    addLineIfAny(conflicts, "Left alone, because your own edits overlap the task's");
    addLineIfAny(
      unrestorable,
      'Left as the task wrote them, because git ignored them and no snapshot has their old content',
    );
    addLineIfAny(await stagedAmong(place.workspace, paths), 'Still staged, so your next commit would hold it');
    if (savedAt) lines.push(`Copies of the files that were replaced or deleted are in ${savedAt}`);
    addLineIfAny(tooLarge, 'Too large for a patch, and only among those copies');
    if (paths.length > tooLarge.length + unrestorable.length) {
      lines.push(`Its changes are saved. To bring them back: ${applyPatch}`);
    }
    printLines(lines.map(plainText));
    return 0;
  });
}

async function confirmed(what: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new UserError(`${what} To undo that, pass --yes.`);
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await prompt.question(`${what}\nSave that and undo it? [y/N] `).catch(() => '');
  prompt.close();
  return /^y/i.test(answer.trim());
}
