import { createInterface } from 'node:readline/promises';
import { askGit } from '../../adapters/git/plumbing.ts';
import { stagedAmong } from '../../adapters/git/status.ts';
import type { JournalReader } from '../../adapters/store/journal-reader.ts';
import { LiveOutputs } from '../../adapters/store/live-outputs.ts';
import { findRunId, readRun, runIds } from '../../adapters/store/runs.ts';
import { findResumable } from '../../adapters/workspace/open-run.ts';
import type { Project } from '../../adapters/workspace/project.ts';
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
import { launchOptions, type Wiring, wireRun } from '../wire.ts';

export default async function rollback(flags: Flags & { yes?: boolean }): Promise<number> {
  const given = loadProject(flags);
  if (runIds(given.stateFolder).length === 0) throw new UserError('There is no run, so there is nothing to roll back.');

  return WorkspaceLock.during(given, async (lock) => {
    const reader = await runToRollBack(given, flags);
    const { started } = reader?.state ?? {};
    if (!reader || !started)
      throw new UserError('No run has an unfinished task here, so there is nothing to roll back.');
    const project = withChecklistOf(given, started);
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

/** The unfinished run of the checklist that `--tasks` names, in place or in a worktree; else the newest run. */
async function runToRollBack(project: Project, flags: Flags): Promise<JournalReader | null> {
  const { stateFolder, settings } = project;
  if (flags.tasks === undefined) return readRun(stateFolder, findRunId(stateFolder, undefined));
  return findResumable({ ...project, settings: { ...settings, git: { ...settings.git, worktree: false } } });
}

async function confirmed(what: string): Promise<boolean> {
  if (!process.stdin.isTTY) throw new UserError(`${what} To undo that, pass --yes.`);
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await prompt.question(`${what}\nSave that and undo it? [y/N] `).catch(() => '');
  prompt.close();
  return /^y/i.test(answer.trim());
}
