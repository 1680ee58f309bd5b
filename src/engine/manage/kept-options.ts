// A resumed run keeps the flags that say how its tasks are done, until their --no- form is typed.

import { flagOf, KEPT_SWITCHES } from '../config/choices.ts';
import type { Settings } from '../config/schema.ts';
import { UserError } from '../errors.ts';
import type { KeptOptions } from '../log/events.ts';
import type { RunState } from '../log/state.ts';

export function applyKeptOptions(settings: Settings, kept: KeptOptions): void {
  const { plan, review, commit, keepGoing, sandbox, jobs } = kept;
  const { phases, git } = settings;
  settings.jobs = jobs ?? settings.jobs;
  git.worktree ||= settings.jobs > 1;
  phases.plan = plan ?? phases.plan;
  phases.review = review ?? phases.review;
  git.commit = (commit ?? git.commit) || git.worktree;
  settings.sandbox.enabled = sandbox ?? settings.sandbox.enabled;
  settings.keepGoing = keepGoing ?? settings.keepGoing;
}

/** Applies what the run has kept, where `typed` says nothing. Returns all that it is to keep from now on. */
export function resumeOptions(
  { settings, notices }: { settings: Settings; notices: string[] },
  typed: KeptOptions,
  state: RunState,
): KeptOptions {
  const isInWorktree = state.started ? state.started.worktree !== null : settings.git.worktree;
  if (typed.commit === false && isInWorktree)
    throw new UserError('--no-commit cannot be used in a worktree run, whose commits are how its work is merged.');
  const earlier = state.launch?.kept ?? {};
  const kept: KeptOptions = { jobs: typed.jobs ?? earlier.jobs };
  for (const name of KEPT_SWITCHES) kept[name] = typed[name] ?? earlier[name];
  applyKeptOptions(settings, kept);
  if (!isInWorktree && state.started) settings.jobs = 1;
  const untyped = KEPT_SWITCHES.filter((name) => typed[name] === undefined && kept[name] !== undefined);
  const flags = untyped.map((name) => `--${kept[name] ? '' : 'no-'}${flagOf(name)}`);
  if (typed.jobs === undefined && kept.jobs !== undefined) flags.push(`--jobs ${kept.jobs}`);
  if (flags.length > 0) notices.push(`The run goes on with ${flags.join(' ')}, as before.`);
  return kept;
}
