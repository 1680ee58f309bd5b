import { resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { askGit } from '../../adapters/git/plumbing.ts';
import { findRunId, readRun, runIds } from '../../adapters/store/runs.ts';
import { quote } from '../../engine/checklist/edits.ts';
import { UserError } from '../../engine/errors.ts';
import { Run } from '../../engine/run/context.ts';
import { planRollback } from '../../engine/run/rollback.ts';
import { plainText } from '../../engine/text/clean.ts';
import { listSome, plural, showCommand } from '../../engine/text/format.ts';
import { printLines } from '../../ui/plain/print.ts';
import { Hold } from '../hold.ts';
import { findResumable, placeOf } from '../place.ts';
import { silentMonitor } from '../ports.ts';
import { type Flags, loadProject } from '../project.ts';

export default async function rollback(flags: Flags & { yes?: boolean }): Promise<number> {
  const given = loadProject(flags);
  if (runIds(given.stateFolder).length === 0) throw new UserError('There is no run, so there is nothing to roll back.');
  given.settings.git = { ...given.settings.git, commit: false, worktree: false };

  return Hold.during(given, async (hold) => {
    const named = flags.tasks === undefined ? null : await findResumable(given);
    const reader = named ?? readRun(given.stateFolder, findRunId(given.stateFolder, undefined));
    const { started } = reader.state;
    if (!started || (flags.tasks !== undefined && !named))
      throw new UserError('No run has an unfinished task here, so there is nothing to roll back.');
    const place = placeOf(
      { ...given, tasksFile: resolve(given.workspace, started.tasksFile) },
      started.runId,
      started.worktree,
    );
    const { ports, options } = await hold.connect(place, reader, {}, silentMonitor(), false);
    const { task, paths, apply } = await planRollback(new Run(ports, given.settings, options, reader.state, () => {}));
    const what = plainText(
      `${quote(task)} changed ${plural(paths.length, 'file')}${paths.length > 0 ? `: ${listSome(paths, 20)}` : ''}.`,
    );
    if (!flags.yes && !(await confirmed(what))) throw new UserError('Nothing was changed.');

    const { patch, conflicts } = await apply();
    // Git reads a patch's paths from the top of the repository.
    const prefix = await askGit(['rev-parse', '--show-prefix'], { cwd: place.workspace });
    const lines = [
      `Rolled back ${quote(task)}.`,
      ...(conflicts.length > 0
        ? [`Left alone, because your own edits overlap the task's: ${listSome(conflicts, 20)}`]
        : []),
      ...(paths.length > 0
        ? [
            `Its changes are saved. To bring them back: ${showCommand(['git', '-C', place.workspace, 'apply', ...(prefix ? [`--directory=${prefix}`] : []), patch])}`,
          ]
        : []),
    ];
    printLines(lines.map(plainText));
    return 0;
  });
}

async function confirmed(what: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new UserError(`${what} To undo that, pass --yes.`);
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await prompt.question(`${what}\nSave that as a patch and undo it? [y/N] `).catch(() => '');
  prompt.close();
  return /^y/i.test(answer.trim());
}
