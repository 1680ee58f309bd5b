import type { Command } from '../../engine/log/commands.ts';
import { oneLine } from '../../engine/text/clean.ts';

const COMMAND_NAMES: Record<Command['type'], string> = {
  stop: 'Stop',
  pause: 'Pause',
  resume: 'Resume',
  skip: 'Skip',
  retryNow: 'Retry now',
  accept: 'Accept',
  acceptEdits: 'Accepting the edit',
  restoreChecklist: 'Putting the checklist back',
  answer: 'The answer',
  hint: 'The hint',
  redo: 'The redo',
  undo: 'The undo',
};

/** `command` is null for a file in the inbox that holds none. */
export function describeRejection({ command, reason }: { command: Command | null; reason: string }): string {
  const what = command ? COMMAND_NAMES[command.type] : 'A file in the inbox';
  return `${what} was refused: ${oneLine(reason, 500).replace(/\.$/, '')}.`;
}
