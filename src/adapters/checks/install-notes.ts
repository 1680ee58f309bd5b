import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Check } from '../../engine/verify/checks.ts';
import { LOCK_FILE } from '../../engine/verify/file-kinds.ts';
import { namesIn } from '../store/folders.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';

/** By the name of an install: the digests of what it last installed, before it wrote the lock file and after. */
const notesSchema = z.record(z.string(), z.string());

/** The last run of the checks may have been in another worktree, and says nothing of what is installed in this one. */
export class InstallNotes {
  private readonly notes: z.infer<typeof notesSchema>;

  /** `source` is the user's own workspace, whose dependencies the worktree was given. */
  constructor(
    private readonly file: string,
    private readonly workspace: string,
    private readonly source: { workspace: string; installs(): Check[] },
  ) {
    this.notes = notesSchema.parse(JSON.parse(readIfThere(file) ?? '{}'));
  }

  /** Dependencies count as missing if they are not the ones that were last installed here. */
  apply(check: Check): Check {
    const { name, dependencies } = check;
    if (!dependencies || dependencies.missing) return check;
    const digest = this.digestOf(check);
    if (!Object.hasOwn(this.notes, name) && !dependencies.isNeededInNewPlace && this.isAsInSource(check))
      this.note(name, [digest]);
    return { ...check, dependencies: { ...dependencies, missing: !this.notes[name]?.includes(digest) } };
  }

  /** Notes what `install` has installed. */
  async around<Result extends { outcome: string }>(check: Check, install: () => Promise<Result>): Promise<Result> {
    const before = this.digestOf(check);
    const result = await install();
    // The user's own dependencies will do, as on a machine that is offline. Calibration says if they do not.
    const isDispensable = !Object.hasOwn(this.notes, check.name) && this.isAsInSource(check);
    if (result.outcome === 'passed' || isDispensable) this.note(check.name, [before, this.digestOf(check)]);
    return result;
  }

  private isAsInSource(check: Check): boolean {
    const theirs = this.source.installs().find(({ name }) => name === check.name);
    return theirs !== undefined && this.digestOf(theirs, this.source.workspace) === this.digestOf(check);
  }

  private digestOf({ folder, dependencies }: Check, workspace = this.workspace): string {
    const lockFiles = namesIn(join(workspace, folder))
      .filter((name) => LOCK_FILE.test(name))
      .sort();
    const contents = lockFiles.map((name) => readFileSync(join(workspace, folder, name)));
    return hash('sha1', Buffer.concat([Buffer.from(`${dependencies?.digest}`), ...contents]));
  }

  private note(name: string, digests: string[]): void {
    this.notes[name] = digests.join(' ');
    replaceFile(this.file, JSON.stringify(this.notes), 0o600);
  }
}
