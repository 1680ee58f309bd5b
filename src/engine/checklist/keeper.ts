import { UserError } from '../errors.ts';
import type { NewTask } from '../log/events.ts';
import type { RunFiles } from '../log/ports.ts';
import type { Appended } from './append.ts';
import { appendTask } from './append.ts';
import type { Dialect } from './formats/format.ts';
import { reopenChanges, tickChanges, withMarks } from './marks.ts';
import { ancestorsOf, type Checklist, type ChecklistItem, type MarkChange } from './model.ts';
import { parseChecklist } from './parse.ts';
import type { ChecklistFile } from './ports.ts';

const ACCEPTED_COPY = 'checklist.md';

type ChooseMarks = (checklist: Checklist) => MarkChange[];

/** Reads and marks the checklist, and keeps the accepted copy: the text as it last stood with no edit in question. */
export class ChecklistKeeper {
  private lastRead: Checklist | null = null;
  /** How many notes were known when it was read. */
  private notesAtLastRead = 0;
  private acceptedCopy: Checklist | null = null;

  constructor(
    readonly file: ChecklistFile,
    private readonly files: RunFiles,
    private readonly dialect: Dialect,
    /** Is told each new version of the file, before anything is done with it. */
    private readonly onRead: (checklist: Checklist) => void,
  ) {}

  /** Always reads the file; parses it only if it changed. */
  read(): Checklist {
    try {
      const source = this.file.read();
      const notes = this.dialect.annotated?.size ?? 0;
      if (source !== this.lastRead?.source || notes !== this.notesAtLastRead) {
        this.notesAtLastRead = notes;
        this.lastRead = this.parse(source);
        this.onRead(this.lastRead);
      }
      return this.lastRead;
    } catch (error) {
      if (!(error instanceof UserError) || !this.accepted()) throw error;
      throw new UserError(`${error.message} An earlier copy is saved at ${this.copyPath}.`);
    }
  }

  parse(source: string): Checklist {
    return parseChecklist(source, this.file.path, this.dialect);
  }

  /** Reads, marks and writes without yielding, so that an edit made a moment ago is kept. */
  mark(choose: ChooseMarks): void {
    const checklist = this.read();
    const source = withMarks(checklist, choose(checklist));
    if (source !== checklist.source) this.file.write(source);
  }

  markTask(key: string, mark: string, reason?: MarkChange['reason']): void {
    this.mark(forTask(key, (item) => [{ item, mark, reason }]));
  }

  tick(key: string): void {
    this.mark(forTask(key, tickChanges));
  }

  /** Takes a tick back: the task is in progress again, and the groups that were ticked with it are open. */
  untick(key: string): void {
    this.mark(
      forTask(key, (item) => {
        if (item.status !== 'done') return [];
        const groups = item.optional ? [] : ancestorsOf(item).filter(({ status }) => status === 'done');
        const stepsBefore = this.accepted()?.byKey.get(key)?.steps ?? [];
        const wasDone = (_: ChecklistItem, index: number): boolean => stepsBefore[index]?.status === 'done';
        const toReopen = { ...item, steps: item.steps.filter((step, index) => !wasDone(step, index)) };
        return [{ item: toReopen, mark: '/' }, ...groups.map((group) => ({ item: group, mark: ' ' }))];
      }),
    );
  }

  /** Opens a finished task's box, its steps, and the groups that were ticked with it. */
  reopen(key: string): void {
    this.mark(forTask(key, reopenChanges));
  }

  /** A formatter in a commit's hook may respace the file, which would then differ from the commit and from what was approved. */
  undoRespacing(source: string): void {
    const now = this.file.exists() ? this.file.read() : source;
    if (now === source || now.replace(/\s/g, '') !== source.replace(/\s/g, '')) return;
    this.file.saveCopy();
    this.file.write(source);
  }

  /** The file as it would be with this task. */
  withTask(task: NewTask): Appended {
    return appendTask(this.read(), task, this.dialect);
  }

  /** Takes a task that the person has added into the accepted copy, and no other edit. */
  acceptTask(key: string, task: NewTask): void {
    const copy = this.accepted();
    if (copy && !copy.byKey.has(key)) this.saveCopy(this.parse(appendTask(copy, task, this.dialect).source));
  }

  get copyPath(): string {
    return this.files.locate(ACCEPTED_COPY);
  }

  accepted(): Checklist | null {
    const source = this.acceptedCopy ? null : this.files.read(ACCEPTED_COPY);
    if (source !== null) this.acceptedCopy = this.parse(source);
    return this.acceptedCopy;
  }

  /** Takes the file as it is now for the accepted copy. */
  accept(): void {
    this.saveCopy(this.read());
  }

  /** Takes one of the runner's own ticks into the accepted copy, and no other edit. */
  acceptTick(key: string): void {
    const copy = this.accepted();
    if (!copy) return;
    const source = withMarks(copy, forTask(key, tickChanges)(copy));
    this.saveCopy(source === this.lastRead?.source ? this.lastRead : this.parse(source));
  }

  /** Puts the accepted copy back. Returns where the edited file was saved, if there was one. */
  restore(): string | null {
    const saved = this.file.saveCopy();
    this.file.write(this.accepted()?.source ?? '');
    return saved;
  }

  private saveCopy(checklist: Checklist): void {
    if (checklist.source !== this.acceptedCopy?.source) this.files.writeDurable(ACCEPTED_COPY, checklist.source);
    this.acceptedCopy = checklist;
  }
}

/** No mark changes if the task is no longer in the checklist. */
function forTask(key: string, changesFor: (item: ChecklistItem) => MarkChange[]): ChooseMarks {
  return ({ byKey }) => {
    const item = byKey.get(key);
    return item ? changesFor(item) : [];
  };
}
