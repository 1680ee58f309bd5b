import { ancestorsOf, type ChecklistItem, verifyCommandsOf } from '../../checklist/model.ts';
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
  /** What the plan and its documents say beyond the task. */
  context: string;
  checks: Check[];
  /** Tests that earlier tasks left red on purpose. */
  expectedFailures: string[];
  /** They must pass when this task ends. */
  areRedTestsDue: boolean;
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

function surroundings({ task, context }: Briefing): string {
  const { headings } = task.section;
  return [
    ...ancestorsOf(task).map((group) => `It is part of: ${group.text}\n${group.details}`),
    headings.length > 0 ? `It stands under the heading: ${headings.join(' > ')}` : '',
    context,
  ]
    .map((part) => part.trim())
    .filter(Boolean)
    .join('\n\n');
}

function rules(briefing: Briefing): string {
  const { task, permissions, settings, checks } = briefing;
  const commands = checks
    .filter(({ stage }) => stage !== 'install')
    .map(({ command, folder }) => (folder ? `${command} (in ${folder})` : command))
    .concat(verifyCommandsOf(task));
  const may = (permission: Permission): boolean => allows(permissions, permission);
  const lines = [
    'Do this task and no other. You are unattended: nobody will answer a question, so make sensible choices.',
    permissions.kinds.includes('plan-edit')
      ? 'Change the checklist only as the task says. Leave its marks and its other tasks alone; the runner ticks this one.'
      : 'Leave the checklist alone, even if it shows this task as in progress: that is you. The runner ticks it.',
    task.steps.length > 0 && 'Do all of its open steps in this session.',
    commands.length > 0 && `When you finish, the runner checks your work with: ${commands.join('; ')}`,
    ruleOnOldTests(permissions),
    may('failing-tests') && 'New tests may fail for now, if the task asks for that. Existing ones must still pass.',
    ruleOnRedTests(briefing),
    may('no-change') &&
      'Do what the task says, and mend what you find. Only if all is in order may every file stay as it is.',
    settings.git.guard &&
      !may('git') &&
      'Do not stage, commit, push or switch branches, even if the task says so: that is done for you.',
    'Stop any server or watcher that you start.',
  ];
  const bullets = lines.filter(Boolean).map((line) => `- ${line}`);
  return `## Rules\n\n${bullets.join('\n')}`;
}

function ruleOnOldTests(permissions: Permissions): string {
  if (allows(permissions, 'test-changes'))
    return 'Existing tests may be changed or removed where the task calls for it.';
  if (!permissions.kinds.includes('removal')) return 'Do not skip, delete or weaken existing tests or checks.';
  return 'Delete the tests of what this task removes, and no others: a reviewer will look at each. Never skip a test.';
}

function ruleOnRedTests({ expectedFailures, areRedTestsDue }: Briefing): string | null {
  if (expectedFailures.length === 0) return null;
  const names = listSome(expectedFailures, 10);
  if (areRedTestsDue) return `These tests were left red on purpose, and must pass when you finish: ${names}`;
  return `These tests are red on purpose until their feature is built. If this task builds it, make them pass: ${names}`;
}

/** Every marker stands inside a sentence, so that no echo of the prompt looks like an answer. */
function ending({ settings: { completion } }: Briefing): string {
  return (
    '## How to end\n\nEnd your reply with a blank line and then one marker, alone on its line and without the quotes: ' +
    `"${completion.successMarkers[0]}" when the task is done; "${ALREADY_DONE}: <reason>" if it was done before you ` +
    `began; or "${completion.failureMarkers[0]}: <reason>" if you cannot do it honestly, which is a better answer than a workaround.`
  );
}
