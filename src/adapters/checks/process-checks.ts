import type { Settings } from '../../engine/config/schema.ts';
import type { Checks } from '../../engine/task/ports.ts';
import type { Check } from '../../engine/verify/checks.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { maskShapesDistinctly } from '../secrets/shapes.ts';
import { OutputFeed, type OutputOptions } from '../store/output-feed.ts';
import { CheckDetector } from './detect.ts';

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
      const { runCheck } = await import('./run-check.ts');
      const feed = new OutputFeed(output, outputFile);
      if (copy) feed.writeLine(`# In a temporary copy, ${copy.description}:`);
      const maxOutput = settings.build.maxCapturedOutputChars;
      const confine = (folders: string[]) => sandbox?.forCheck(workspace, folders);
      try {
        return await runCheck(check, {
          root: copy?.root ?? workspace,
          lane,
          feed,
          signal,
          maxOutput,
          confine,
          processTree: supervisor.newProcessTree(),
        });
      } finally {
        feed.close();
      }
    },
  };
}

/** A script's text is only compared with its earlier self, which is stored. */
const withScriptMasked = (check: Check): Check =>
  check.script ? { ...check, script: { ...check.script, text: maskShapesDistinctly(check.script.text) } } : check;
