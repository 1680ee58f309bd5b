import { planPrompt, planSection, reviewPrompt } from '../../prompt/phase-prompts.ts';
import { PARTIAL_WORK, retryContext } from '../../prompt/retry-context.ts';
import { type Briefing, taskPrompt, wantsPaths } from '../../prompt/task-prompt.ts';
import { loadBaseline } from '../check-runs.ts';
import type { Run } from '../context.ts';
import type { Role } from '../events.ts';
import { patchFile, planFile } from '../file-names.ts';
import { currentAttempt } from '../state.ts';

export async function promptFor(run: Run, role: Role, attemptNumber: number): Promise<string> {
  const { task, box, ports, settings } = run;
  const briefing: Briefing = {
    task: box,
    permissions: run.permissions,
    settings,
    workspace: run.options.workspace,
    tasksFile: ports.checklist.path,
    companions: ports.checklist.companions(),
    checks: settings.build.enabled ? loadBaseline(run, task.baseline).checks : [],
    owed: task.baseline.owed,
    paths: wantsPaths(settings.promptTemplate) ? await ports.snapshots.paths(await run.currentTree()) : [],
  };
  if (role === 'plan') return planPrompt(briefing);
  const plan = ports.files.read(planFile(task));
  const attempt = currentAttempt(task);

  if (role === 'review' && attempt) {
    const end = attempt.sessions.findLast((session) => session.role === 'implement')?.end;
    const claim = end?.kind === 'replied' && end.answer.kind === 'alreadyDone' ? end.answer.text : null;
    return reviewPrompt({
      workspace: run.options.workspace,
      briefing,
      plan,
      patch: ports.files.read(patchFile(attempt)) ?? '',
      flags: attempt.evidence?.flags ?? [],
      alreadyDone: attempt.inspected?.unchanged ? claim : null,
    });
  }
  const failed = task.attempts.findLast(({ failure }) => failure);
  const interrupted = attempt && !attempt.failure && attempt.sessions.some((session) => session.role === 'implement');
  return taskPrompt(briefing, [
    plan ? planSection(plan) : '',
    failed ? retryContext(failed, attemptNumber, run.maxAttempts) : '',
    interrupted ? PARTIAL_WORK : '',
  ]);
}
