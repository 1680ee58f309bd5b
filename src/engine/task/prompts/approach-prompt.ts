import { fenced, joined } from '../../text/clean.ts';
import { type Briefing, checkCommands, describeTask, WHEN_TO_ASK } from './task-prompt.ts';

export const READ_ONLY = 'This session is read-only: do not create, change or delete any file.';

export function approachPrompt(briefing: Briefing): string {
  const { workspace, task, tasksFile, settings } = briefing;
  const commands = checkCommands(briefing);
  return joined([
    `Plan one task in the project at ${workspace}. It is on line ${task.line} of the checklist ${tasksFile}. ` +
      `Another session will carry it out. ${READ_ONLY}`,
    describeTask(briefing),
    commands.length > 0 && `The work will be checked with: ${commands.join('; ')}`,
    briefing.notes,
    briefing.fromPerson,
    '## How to end',
    WHEN_TO_ASK,
    'Otherwise study the code that the task touches. Then reply with acceptance criteria that can be checked, ' +
      'and a short plan that names the files to change and the tests to write. After a blank line, put ' +
      `"${settings.completion.successMarkers[0]}" alone on the last line, without the quotes.`,
  ]);
}

export const approachSection = (approach: string): string =>
  `## Plan\n\nA planning session wrote this for you:\n\n${fenced(approach)}`;
