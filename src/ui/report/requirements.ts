import { idOf, isFinished } from '../../engine/log/queries.ts';
import type { RunState } from '../../engine/log/state.ts';

export interface RequirementRow {
  requirement: string;
  tasks: string;
  finding: string;
}

/** Each requirement, the tasks that name it, and what the last audit said of it. */
export function requirementRows({ requirements, listing, audits }: RunState): RequirementRow[] {
  const last = audits.verdicts.at(-1);
  const listed = new Map(listing.map((task) => [task.key, task]));
  const whenUnnamed = last?.approved
    ? 'the audit approved the whole result, and said nothing of this one'
    : 'the audit rejected the result, and said nothing of this one';
  return requirements.map(({ id, text, tasks: keys }) => {
    const tasks = keys.flatMap((key) => listed.get(key) ?? []);
    const said = last?.byRequirement.find((each) => each.id === id)?.finding;
    return {
      requirement: `${id} ${text}`,
      tasks: tasks.map((task) => (isFinished(task) ? idOf(task) : `${idOf(task)} (open)`)).join(', ') || 'none',
      finding: last ? (said ?? whenUnnamed) : 'not audited',
    };
  });
}

/** In a sentence. Null if there has been no audit. */
export function describeAudits({ audits: { verdicts, isApproved } }: RunState): string | null {
  const last = verdicts.at(-1);
  if (!last) return null;
  const which = verdicts.length > 1 ? `Audit ${verdicts.length}` : 'The audit';
  if (!last.approved) return `${which} rejected the result: ${last.findings}`;
  return `${which} approved the result${isApproved ? '' : ', before the last task was done'}.`;
}
