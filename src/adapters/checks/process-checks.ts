import * as z from 'zod';
import type { Settings } from '../../engine/config/schema.ts';
import type { Checks } from '../../engine/task/ports.ts';
import type { Check } from '../../engine/verify/checks.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { maskShapesDistinctly } from '../secrets/shapes.ts';
import { OutputFeed, type OutputOptions } from '../store/output-feed.ts';
import { readIfThere, replaceFile } from '../store/text-file.ts';
import { CheckDetector } from './detect.ts';
import { runCheck } from './run-check.ts';

export interface ProcessChecksOptions {
  workspace: string;
  lane: number;
  settings: Settings;
  supervisor: Supervisor;
  output: OutputOptions;
  sandbox: Sandbox | null;
}

/** Finds a workspace's checks, and runs them as processes that the supervisor owns. */
export function processChecks(options: ProcessChecksOptions): Pick<Checks, 'detect' | 'run'> {
  const { workspace, lane, settings, supervisor, output, sandbox } = options;
  const detector = new CheckDetector(workspace, settings);
  return {
    detect: (root) =>
      (root === undefined ? detector : new CheckDetector(root, settings)).detect().map(withScriptMasked),
    async run(check, outputFile, signal, copy) {
      const feed = new OutputFeed(output, outputFile);
      if (copy) feed.writeLine(`# In a temporary copy, ${copy.description}:`);
      const maxOutput = settings.build.maxCapturedOutputChars;
      const confine = (folders: string[]) => sandbox?.forCheck(workspace, folders);
      const place = { root: copy?.root ?? workspace, lane, confine, processTree: supervisor.newProcessTree() };
      return runCheck(check, { ...place, feed, signal, maxOutput }).finally(() => feed.close());
    },
  };
}

/** A script's text is only compared with its earlier self, which is stored. */
const withScriptMasked = (check: Check): Check =>
  check.script ? { ...check, script: { ...check.script, text: maskShapesDistinctly(check.script.text) } } : check;

// With several worktrees, the last run of the checks says nothing of what is installed in this one. So each keeps notes.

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
