import { withoutId } from '../checklist/edits.ts';
import { readAndLogChecklist } from '../checklist/listing.ts';
import type { Checklist } from '../checklist/model.ts';
import type { Permission } from '../config/task-options.ts';
import { UserError } from '../errors.ts';
import type { Approval } from '../goal/ports.ts';
import type { Addition, FeedbackIds } from '../log/commands.ts';
import type { NewTask } from '../log/events.ts';
import { isFinished } from '../log/queries.ts';
import { oneLine, plainText } from '../text/clean.ts';
import type { Secrets } from '../verify/ports.ts';
import type { ManagePorts } from './ports.ts';

// `add` and `revise`: a task that the person gives with a command. It needs no approval, and none of it is an option.

export interface AddPorts extends Pick<ManagePorts, 'log' | 'checklist'> {
  secrets: Pick<Secrets, 'mask'>;
  approval: Approval | null;
}

const MAX_TITLE_CHARACTERS = 300;
const REVIEW_TITLE = /Deal with review (\d+)$/;

/** Appends the task, and returns its key. Throws, and changes nothing, if the plan cannot take it. */
export function addTask(
  ports: AddPorts,
  command: Addition,
  { isLive, isForNextRun = false }: { isLive: boolean; isForNextRun?: boolean },
): string {
  const { log, checklist, secrets } = ports;
  finishAdding(ports, isLive);
  checklist.file.assertWritable();
  const current = checklist.read();
  const text = secrets.mask(plainText(command.text)).trim();
  // It is typed again, as after a crash.
  const earlier = log.state.additions.find(({ key, newTask }) => {
    const item = current.byKey.get(key);
    return command.type === 'revise' && newTask.quoted === text && item !== undefined && !isFinished(item);
  });
  if (earlier) return earlier.key;

  const newTask = command.type === 'add' ? plainTask(current, text) : reviewTask(current, text, command.from);
  const { key } = checklist.withTask(newTask).item;
  log.record({
    type: 'checklist.adding',
    key,
    newTask,
    from: command.type === 'revise' ? command.from : undefined,
    isForNextRun,
  });
  finishAdding(ports, isLive);
  return key;
}

/**
 * Writes the task that the log says is being added. It may be done again after a crash. `isLive`: a session may be at
 * work, and the task must not be taken for its edit.
 */
export function finishAdding({ log, checklist, approval }: Omit<AddPorts, 'secrets'>, isLive: boolean): void {
  const addition = log.state.additions.find(({ isWritten }) => !isWritten);
  if (!addition) return;
  const { key, newTask } = addition;
  if (!checklist.read().byKey.has(key)) {
    const { source, added } = checklist.withTask(newTask);
    approval?.allowAddition(added);
    checklist.file.write(source);
  }
  if (isLive) checklist.acceptTask(key, newTask);
  if (!addition.isForNextRun) readAndLogChecklist({ log, checklist });
  log.record({ type: 'checklist.added' });
}

function plainTask({ items }: Checklist, text: string): NewTask {
  const title = oneLine(text.split('\n', 1)[0] ?? '', MAX_TITLE_CHARACTERS);
  const same = items.find((item) => withoutId(item) === title);
  if (same)
    throw new UserError(
      `The plan has that task already, on line ${same.line}. "agy-runner redo" opens a finished one again.`,
    );
  return { title, details: '', quoted: title === text ? '' : text, allow: [] };
}

function reviewTask({ items }: Checklist, comments: string, from: FeedbackIds | undefined): NewTask {
  const number =
    items.reduce((highest, { text }) => Math.max(highest, Number(REVIEW_TITLE.exec(text)?.[1] ?? 0)), 0) + 1;
  // A comment may be about a document, and one on a pull request may need no more than an answer.
  const allow: Permission[] = from?.checks.length === 0 ? ['docs', 'no-change'] : ['docs'];
  const details = from
    ? 'Mend what each of these asks for, or give the reason why it should stay as it is.'
    : 'Do what these comments ask for.';
  return { title: `Deal with review ${number}`, heading: `Review ${number}`, details, quoted: comments, allow };
}
