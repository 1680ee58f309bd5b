import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { locateRepository } from '../../adapters/git/locate.ts';
import { dirtyIn } from '../../adapters/git/repository.ts';
import { userGit } from '../../adapters/git/user-git.ts';
import { UserError } from '../../engine/errors.ts';
import { reviewChanges } from '../../engine/run/lone-review.ts';
import { printLines } from '../../ui/plain/print.ts';
import { linesOf } from '../../ui/text/outcome.ts';
import { green, red } from '../../ui/text/style.ts';
import { Hold } from '../hold.ts';
import { connectPorts, NOT_A_REPOSITORY, silentMonitor } from '../ports.ts';
import { type Flags, loadProject } from '../project.ts';

const FINDINGS = 2;

export default async function review(flags: Flags): Promise<number> {
  const project = loadProject(flags);
  const { workspace, tasksFile, settings } = project;
  if (flags.model !== undefined) settings.phases.reviewModel = flags.model;
  const location = await locateRepository(workspace);
  if (!location) throw new UserError(`review ${NOT_A_REPOSITORY}`);
  const git = userGit(workspace);
  const dirty = await dirtyIn(workspace, location.prefix);
  const base =
    (await git.ask(['rev-parse', '--verify', `HEAD:${location.prefix}`])) ??
    (await git.run(['hash-object', '-t', 'tree', '/dev/null'])).trim();

  return Hold.during(project, async ({ secrets, supervisor }) => {
    const folder = mkdtempSync(join(project.stateFolder, 'review-'));
    const stop = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.on(signal, () => stop.abort(new UserError('The review was stopped.')));
    supervisor.watch();
    try {
      const place = { runId: '', folder, workspace, tasksFile, worktree: null };
      const ports = await connectPorts({
        project,
        place,
        secrets,
        supervisor,
        monitor: silentMonitor(),
        attended: false,
        allowDirty: false,
      });
      const verdict = await reviewChanges({ ports, settings, workspace, base, dirty, signal: stop.signal });
      if (!verdict) printLines(['There are no uncommitted changes to review.']);
      else printLines([...linesOf(verdict.reply), '', verdict.approved ? green('✓ Approved') : red('✗ Not approved')]);
      return verdict && !verdict.approved ? FINDINGS : 0;
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  });
}
