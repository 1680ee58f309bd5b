// With several worktrees, the last run of the checks says nothing of what is installed in this one. So each keeps notes.

import * as z from 'zod';
import type { Checks } from '../../engine/task/ports.ts';
import type { Check } from '../../engine/verify/checks.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';

type FoundChecks = Pick<Checks, 'detect' | 'run'>;

/** By the name of an install: the digest of the dependencies that it last installed. */
const notesSchema = z.record(z.string(), z.string());

/** Dependencies count as missing if they are not the ones that were last installed here. `file` holds the notes. */
export function withInstallNotes(checks: FoundChecks, file: string): FoundChecks {
  const notes = notesSchema.parse(JSON.parse(readIfThere(file) ?? '{}'));
  const note = ({ name, dependencies }: Check): void => {
    if (!dependencies) return;
    notes[name] = dependencies.digest;
    replaceFile(file, JSON.stringify(notes), 0o600);
  };
  const withNote = (check: Check): Check => {
    const { name, dependencies } = check;
    if (!dependencies || dependencies.missing) return check;
    // They came with the worktree, as through git.copyFiles.
    if (!Object.hasOwn(notes, name)) note(check);
    return { ...check, dependencies: { ...dependencies, missing: notes[name] !== dependencies.digest } };
  };
  return {
    detect: (root) => (root === undefined ? checks.detect().map(withNote) : checks.detect(root)),
    async run(check, outputFile, signal, root) {
      const result = await checks.run(check, outputFile, signal, root);
      if (root === undefined && result.outcome === 'passed') note(check);
      return result;
    },
  };
}
