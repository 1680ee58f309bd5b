import type { Project } from '../../engine/checklist/project.ts';
import type { Check } from '../../engine/verify/checks.ts';
import { keepingConfig } from '../git/shared-config.ts';
import type { Supervisor } from '../process/supervisor.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { maskShapesDistinctly } from '../secrets/shapes.ts';
import { OutputFeed, type OutputOptions } from '../store/output-feed.ts';
import { cacheFolderOf } from '../workspace/place/make-place.ts';
import type { CheckSite, WorkspaceOptions } from '../workspace/workspace.ts';
import { laneFile } from '../workspace/worktree.ts';
import { CheckDetector } from './detect.ts';
import { InstallNotes } from './install-notes.ts';
import { type CheckOptions, runCheck } from './run-check.ts';

export interface ProcessChecksOptions {
  site: CheckSite;
  project: Pick<Project, 'settings' | 'workspace'>;
  supervisor: Supervisor;
  output: OutputOptions;
  sandbox: Sandbox | null;
}

/** Finds a workspace's checks, and runs them as processes that the supervisor owns. */
export function processChecks(options: ProcessChecksOptions): ReturnType<WorkspaceOptions['openChecks']> {
  const { site, project, supervisor, output, sandbox } = options;
  const { settings } = project;
  const { workspace } = site;
  const detector = new CheckDetector(workspace, settings);
  const ofUser = new CheckDetector(project.workspace, settings);
  const source = { workspace: project.workspace, installs: () => ofUser.installs() };
  const isWorktree = site.at().places.length > 0;
  const notes = isWorktree
    ? new InstallNotes(laneFile(output.folder, site.lane, 'installed'), workspace, source)
    : null;
  const withNote = (check: Check): Check => notes?.apply(check) ?? check;
  const failedInstalls = new Set<string>();
  const keyOf = ({ name, dependencies }: Check): string => `${name} ${dependencies?.digest}`;
  let buildStartedAt: number | null = null;

  return {
    detect: (root) =>
      (root === undefined ? detector.detect().map(withNote) : new CheckDetector(root, settings).detect()).map(
        withScriptMasked,
      ),
    installs() {
      const installs = isWorktree || settings.build.commands === null ? detector.installs() : [];
      return installs.filter((check) => !failedInstalls.has(keyOf(check))).map(withNote);
    },
    gaps: () => detector.gaps(),
    async run(check, outputFile, signal, { copy, isUnconfined } = {}) {
      const feed = new OutputFeed(output, outputFile);
      if (copy) feed.writeLine(`# In a temporary copy, ${copy.description}:`);
      const root = copy?.root ?? workspace;
      const { environment, places } = site.at(copy?.root);
      const caches = places.map((place) => cacheFolderOf(place.root));
      const builtSince = buildStartedAt ?? Date.now();
      buildStartedAt = check.stage === 'build' ? builtSince : null;
      const running: CheckOptions = {
        root,
        environment: check.isSetUp ? { ...environment, AGY_RUNNER_SOURCE: project.workspace } : environment,
        places,
        builtSince,
        skipsLinters: copy?.isForProof ?? false,
        processTree: supervisor.newProcessTree(),
        feed,
        signal,
        maxOutput: settings.build.maxCapturedOutputChars,
        sandbox:
          isUnconfined || !sandbox
            ? null
            : {
                confine: (folders) => sandbox.forCheck(copy?.isForProof ? root : workspace, [...folders, ...caches]),
                refusalIn: (line) => sandbox.refusalIn(line, root),
              },
      };
      const runAlone = () => runCheck(check, running).finally(() => feed.close());
      const roots = check.stage === 'install' || check.isSetUp ? places.map((place) => place.root) : [];
      const run = roots.length > 0 ? () => keepingConfig(project.workspace, roots, runAlone) : runAlone;
      if (!check.dependencies) return run();
      const result = await (notes?.around(check, run) ?? run());
      if (result.outcome === 'passed') failedInstalls.delete(keyOf(check));
      else failedInstalls.add(keyOf(check));
      return result;
    },
  };
}

/** A script's text is only compared with its earlier self, which is stored. */
const withScriptMasked = (check: Check): Check =>
  check.script ? { ...check, script: { ...check.script, text: maskShapesDistinctly(check.script.text) } } : check;
