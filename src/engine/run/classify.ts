import { reviewEdits } from '../checklist/edit-review.ts';
import { ancestorsOf, type Checklist, type ChecklistItem } from '../checklist/model.ts';
import { keepOriginal, readOriginal } from '../checklist/original.ts';
import { isFinished } from '../log/queries.ts';
import type { SessionJob } from '../session/job.ts';
import { readKindAnswers } from '../session/kind-answers.ts';
import { targetsFor } from '../session/targets.ts';
import { isUnclassified } from '../task/kinds.ts';
import { classifyPrompt, type TaskToClassify } from '../task/prompts/classify-prompt.ts';
import type { RunPorts } from './ports.ts';

const TASKS_PER_SESSION = 300;

export const unclassifiedTasks = (
  { log, settings }: Pick<RunPorts, 'log' | 'settings'>,
  { tasks }: Checklist,
): ChecklistItem[] => tasks.filter((task) => !isFinished(task) && isUnclassified(log.state, settings, task.key));

/** A session that gives the kinds of the open tasks. `wanted` is the key of a task that must be among them. */
export function classifyJob(
  ports: Pick<RunPorts, 'log' | 'files' | 'settings' | 'checklist' | 'secrets'>,
  wanted: string | null,
): SessionJob {
  const { log, checklist, secrets, settings } = ports;
  let asked: ChecklistItem[] = [];
  return {
    role: 'classify',
    task: null,
    workspace: null,
    targets: targetsFor('classify', null, settings),
    timeoutMinutes: undefined,
    mayUseGit: false,
    readAnswer: (reply) => ({ kind: readKindAnswers(reply).size > 0 ? 'completed' : 'none', text: '' }),
    mayStart() {
      if (log.state.pauseRequested || reviewEdits(ports)) return false;
      asked = batchWith(unclassifiedTasks(ports, checklist.read()), wanted);
      return asked.length > 0;
    },

    async prepare() {
      keepOriginal(ports);
      const original = readOriginal(ports);
      const prompt = secrets.mask(classifyPrompt(asked.map((task) => inUsersWords(task, original))));
      const files = `classify/${log.state.own.sessions.length + 1}`;
      return { prompt, files, attempt: 1, tree: '', outsideFiles: {}, listing: null };
    },

    keepReply(reply) {
      const kindsById = readKindAnswers(reply);
      const answers = asked.map(({ key, id }) => ({ task: key, id, kinds: kindsById.get(id.toLowerCase()) ?? [] }));
      log.record({ type: 'tasks.classified', answers });
    },

    async collect() {
      const end = log.state.own.sessions.at(-1)?.end;
      if (end?.kind !== 'failed' && end?.kind !== 'timeout') return;
      log.notice(
        'warning',
        `The session that was to classify the tasks failed, so their wording stands: ${end.message}`,
      );
      log.record({ type: 'tasks.classified', answers: [] });
    },
  };
}

function batchWith(tasks: ChecklistItem[], wanted: string | null): ChecklistItem[] {
  const index = tasks.findIndex(({ key }) => key === wanted);
  const start = index < TASKS_PER_SESSION ? 0 : index;
  return tasks.slice(start, start + TASKS_PER_SESSION);
}

/** A task that the user has added since the run began has only its text, because a session may have written around it. */
function inUsersWords({ key, id, text }: ChecklistItem, original: Checklist | null): TaskToClassify {
  const task = original?.byKey.get(key);
  if (!task) return { id, text, details: '', within: [], prose: '' };
  const within = [...task.section.headings, ...ancestorsOf(task).map((group) => group.text)];
  const details = task.steps.length > 0 ? task.steps.map((step) => step.text).join('; ') : task.details;
  return { id, text, details, within, prose: task.section.prose };
}
