import { ancestorsOf, type ChecklistItem } from '../../checklist/model.ts';
import { allows, type Permissions } from '../../checklist/permissions.ts';
import type { Settings } from '../../config/schema.ts';
import type { Permission } from '../../config/task-options.ts';
import { ALREADY_DONE } from '../../session/markers.ts';
import { listSome } from '../../text/format.ts';
import type { Check } from '../../verify/checks.ts';

export interface Briefing {
  task: ChecklistItem;
  permissions: Permissions;
  settings: Settings;
  workspace: string;
  tasksFile: string;
  companions: string[];
  checks: Check[];
  /** Tests that earlier tasks left red on purpose. */
  expectedFailures: string[];
  /** The workspace's files, if the template asks for them. */
  paths: string[];
}

const MAX_LISTED_PATHS = 500;

export const wantsPaths = (promptTemplate: Settings['promptTemplate']): boolean =>
  mentions(promptTemplate, '{workspaceContext}');

const mentions = ({ template, prefix, suffix }: Settings['promptTemplate'], text: string): boolean =>
  [prefix, template, suffix].some((part) => part?.includes(text));

/** The prompt of an implementing session. `history` holds the plan and what earlier sessions left. */
export function taskPrompt(briefing: Briefing, history: string[] = []): string {
  const { promptTemplate, completion } = briefing.settings;
  const { template, prefix, suffix } = promptTemplate;
  const values = placeholderValues(briefing);
  // One pass, so that braces in a task or a file name stay text.
  const expand = (text: string): string => text.replace(/\{([\w.-]+)\}/g, (whole, name) => values.get(name) ?? whole);
  const body =
    template === null ? [introduction(briefing), describeTask(briefing), rules(briefing)] : [expand(template)];
  const saysHowToEnd = template !== null && mentions(promptTemplate, completion.successMarkers[0] ?? '');
  const parts = [expand(prefix), ...body, ...history, saysHowToEnd ? '' : ending(briefing), expand(suffix)];
  return parts.filter((part) => part.trim() !== '').join('\n\n');
}

function placeholderValues(briefing: Briefing): Map<string, string> {
  const { task, settings } = briefing;
  return new Map(
    Object.entries({
      ...settings.promptTemplate.variables,
      task: task.text,
      taskLine: task.source.trim(),
      lineNumber: String(task.line),
      taskDetails: [task.details, surroundings(briefing)].filter(Boolean).join('\n\n'),
      tasksFile: briefing.tasksFile,
      workspace: briefing.workspace,
      workspaceContext: listSome(briefing.paths, MAX_LISTED_PATHS),
    }),
  );
}

const introduction = ({ workspace, tasksFile, task }: Briefing): string =>
  `Carry out one task in the project at ${workspace}. It is on line ${task.line} of the checklist ${tasksFile}.`;

export const describeTask = (briefing: Briefing): string =>
  ['## Task', briefing.task.text, briefing.task.details, surroundings(briefing)].filter(Boolean).join('\n\n');

function surroundings({ task, companions }: Briefing): string {
  const { headings, prose } = task.section;
  return [
    ...ancestorsOf(task).map((group) => `It is part of: ${group.text}\n${group.details}`),
    headings.length > 0 ? `It stands under the heading: ${headings.join(' > ')}` : '',
    prose,
    companions.length > 0 ? `Read these for background: ${companions.join(', ')}` : '',
  ]
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');
}

function rules({ task, permissions, settings, checks, expectedFailures }: Briefing): string {
  const commands = checks
    .filter(({ stage }) => stage !== 'install')
    .map(({ command, folder }) => (folder ? `${command} (in ${folder})` : command))
    .concat(task.options.verify ?? []);
  const may = (permission: Permission): boolean => allows(permissions, permission);
  const lines = [
    'Do this task and no other. You are unattended: nobody will answer a question, so make sensible choices.',
    'Leave the checklist alone. The [/] on this task means that it has been given to you; the runner ticks it.',
    commands.length > 0 && `When you finish, the runner checks your work with: ${commands.join('; ')}`,
    may('test-changes')
      ? 'Existing tests may be changed or removed where the task calls for it.'
      : 'Do not skip, delete or weaken existing tests or checks.',
    may('failing-tests') && 'New tests may fail for now, if the task asks for that. Existing ones must still pass.',
    expectedFailures.length > 0 &&
      `These tests are red on purpose until their feature is built: ${listSome(expectedFailures, 10)}`,
    may('no-change') && 'If all is already in order, no file needs to change.',
    settings.git.guard &&
      !may('git') &&
      'Do not stage, commit, push or switch branches, even if the task says so: that is done for you.',
    'Stop any server or watcher that you start.',
  ];
  const bullets = lines.filter(Boolean).map((line) => `- ${line}`);
  return `## Rules\n\n${bullets.join('\n')}`;
}

/** Every marker stands inside a sentence, so that no echo of the prompt looks like an answer. */
function ending({ settings: { completion } }: Briefing): string {
  return (
    '## How to end\n\nEnd your reply with a blank line and then one marker, alone on its line and without the quotes: ' +
    `"${completion.successMarkers[0]}" when the task is done; "${ALREADY_DONE}: <reason>" if it was done before you ` +
    `began; or "${completion.failureMarkers[0]}: <reason>" if you cannot do it honestly, which is a better answer than a workaround.`
  );
}
