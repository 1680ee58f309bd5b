import { type MarkChange, withMarks } from '../checklist/marks.ts';
import type { Checklist } from '../checklist/model.ts';
import { type Dialect, parseChecklist } from '../checklist/parse.ts';
import { UserError } from '../errors.ts';
import type { ChecklistFile, RunFiles } from '../ports.ts';

const COPY = 'checklist.md';

/** Reads and marks the checklist, and keeps the copy against which a session's edits are found. */
export class ChecklistKeeper {
  private last: Checklist | null = null;
  private copy: Checklist | null = null;

  constructor(
    private readonly file: ChecklistFile,
    private readonly files: RunFiles,
    private readonly dialect: Dialect,
  ) {}

  /** Always reads the file; parses it only if it changed. */
  read(): Checklist {
    try {
      const source = this.file.read();
      if (source !== this.last?.source) this.last = this.parse(source);
      return this.last;
    } catch (error) {
      if (!(error instanceof UserError) || !this.accepted()) throw error;
      throw new UserError(`${error.message} An earlier copy is saved at ${this.copyPath}.`);
    }
  }

  parse(source: string): Checklist {
    return parseChecklist(source, this.file.path, this.dialect);
  }

  /** Reads, marks and writes without yielding, so that an edit made a moment ago is kept. */
  mark(choose: (checklist: Checklist) => MarkChange[]): void {
    const checklist = this.read();
    const source = withMarks(checklist, choose(checklist));
    if (source !== checklist.source) this.file.write(source);
  }

  markTask(key: string, mark: string, reason?: MarkChange['reason']): void {
    this.mark(({ byKey }) => {
      const box = byKey.get(key);
      return box ? [{ box, mark, reason }] : [];
    });
  }

  get copyPath(): string {
    return this.files.locate(COPY);
  }

  /** The checklist as it last stood with no edit in question. */
  accepted(): Checklist | null {
    const source = this.copy ? null : this.files.read(COPY);
    if (source !== null) this.copy = this.parse(source);
    return this.copy;
  }

  accept(): void {
    const checklist = this.read();
    if (checklist.source !== this.copy?.source) this.files.keep(COPY, checklist.source);
    this.copy = checklist;
  }

  /** Puts the accepted copy back. Returns where the edited text was saved, if it could be read. */
  restore(): string | null {
    const name = `checklist.edited-${Date.now()}.md`;
    let saved: string | null = null;
    try {
      this.files.keep(name, this.file.read());
      saved = this.files.locate(name);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
    this.file.write(this.accepted()?.source ?? '');
    return saved;
  }
}
