import type { ChecklistItem } from '../checklist/model.ts';
import { AGENT_NAMES } from '../config/choices.ts';
import type { Settings } from '../config/schema.ts';
import type { Target } from './ports.ts';

const JUDGING_ROLES = ['review', 'gate', 'audit'];

/** `model`, `agent:model`, or an agent alone for its default model. */
function parseTarget(written: string | null, { terminal }: Settings): Target {
  const agent = AGENT_NAMES.find((name) => new RegExp(`^${name}(:|$)`, 'i').test(written ?? ''));
  return agent
    ? { agent, model: written?.slice(agent.length + 1).trim() || null }
    : { agent: terminal.agent, model: written };
}

export const targetKey = ({ agent, model }: Target): string => `${agent}:${model ?? ''}`;

/** Who may take a session, in order of preference. */
export function targetsFor(role: string, task: ChecklistItem | null, settings: Settings): Target[] {
  const first =
    (JUDGING_ROLES.includes(role) ? settings.phases.reviewModel : null) ?? task?.options.model ?? settings.model;
  const { fallbackModels } = settings.modelConfig;
  return [first, ...(fallbackModels === 'auto' ? [] : fallbackModels)].map((written) => parseTarget(written, settings));
}

/** Every agent and model that the settings or these tasks name, once each. */
export function allTargets(tasks: readonly ChecklistItem[], settings: Settings): Target[] {
  const own = tasks.filter(({ options }) => options.model).flatMap((task) => targetsFor('implement', task, settings));
  const targets = [...targetsFor('implement', null, settings), ...targetsFor('review', null, settings), ...own];
  return [...new Map(targets.map((target) => [targetKey(target), target])).values()];
}
