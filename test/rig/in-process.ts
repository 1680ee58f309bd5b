import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { LiveOutputs } from '../../src/adapters/store/live-outputs.ts';
import { findRunId, readRun } from '../../src/adapters/store/runs.ts';
import { openRun } from '../../src/adapters/workspace/open-run.ts';
import { runPaths } from '../../src/adapters/workspace/run-paths.ts';
import { openWorkspace } from '../../src/adapters/workspace/workspace.ts';
import { WorkspaceLock } from '../../src/adapters/workspace/workspace-lock.ts';
import { loadProject } from '../../src/cli/project.ts';
import { launchOptions, wireRun } from '../../src/cli/wire.ts';
import { RunLog } from '../../src/engine/log/run-log.ts';
import { Engine } from '../../src/engine/run/engine.ts';
import { runServices } from '../../src/engine/run/options.ts';
import { planRollback } from '../../src/engine/run/rollback.ts';
import { outcomeLines } from '../../src/ui/text/outcome.ts';
import { until } from './files.ts';
import { ProjectFolder } from './project-folder.ts';
import { ScriptedAgents } from './scripted-agents.ts';
import { VirtualClock } from './virtual-clock.ts';

/**
 * A project that is run by the real engine and adapters in the test's own process. Only the clock and the agents are
 * replaced. A launch borrows `process.env`, so tests that use this cannot be concurrent.
 */
export class InProcessProject extends ProjectFolder {
  clock = new VirtualClock();
  agents = new ScriptedAgents(this.clock);

  /** With `lanes`, that many git worktrees stand beside the project, and no task needs another. */
  constructor({ rules = [], script = {}, lanes = 0, ...contents } = {}) {
    super(contents);
    this.script(rules, script);
    this.lanes = Array.from({ length: lanes }, (_, index) => join(this.home, `lane-${index}`));
    for (const lane of this.lanes) this.git('worktree', 'add', '-q', '--detach', lane);
  }

  script = (rules, rest) => this.agents.script(rules, rest);
  sessions = () => this.agents.sessions;

  /** The fold of the newest run's log. */
  state = () => readRun(this.path('.antigravity'), this.runs().at(-1)).state;

  /** Waits until the log has this many events of a type, and returns the last of them. */
  logged = (type, count = 1) =>
    until(
      () => this.runs().length > 0 && this.events(type)[count - 1],
      () => `${type} is logged ${count} times`,
    );

  /**
   * Launches the run. `done` gives its exit `code` and the closing `summary`. What the command would refuse before it
   * has an engine is thrown. `options` replace those of the launch, and `adaptPorts` may wrap its ports.
   */
  start(args = [], { options = {}, adaptPorts = (ports) => ports } = {}) {
    let engine: Engine;
    const flags = flagsFrom(args);
    const launchOnce = () =>
      this.withLock(flags, async (project, lock) => {
        const { paths, reader } = await openRun(project, lock, () => {});
        const wiring = { project, paths, lock, monitor: new LiveOutputs(), attended: Boolean(options.attended) };
        const usual = { ...launchOptions(wiring, flags), resumeCommand: 'agy-runner' };
        if (this.lanes.length > 0) usual.dependencies = () => false;
        const commits = project.settings.git.commit || paths.worktree ? { allowDirty: usual.allowDirty } : null;
        const ports = adaptPorts(await this.wire(wiring, reader, commits));
        engine = new Engine(ports, project.settings, { ...usual, ...options }, reader.state);
        return engine.start();
      });
    const launch = async () => {
      const ended = await launchOnce();
      if (!ended) return launch();
      const summary = outcomeLines(engine.state, 200, 'report.md').join('\n');
      return { code: ended.exitCode, summary, all: `${summary}\n${ended.halt?.reason ?? ''}` };
    };
    return { done: launch(), send: (command) => engine.send(command) };
  }

  run = (...args) => this.start(args).done;

  /** Takes back the unfinished task of the newest run, as `rollback --yes` does. */
  rollback = () =>
    this.withLock({}, async (project, lock) => {
      const reader = readRun(project.stateFolder, findRunId(project.stateFolder, undefined));
      const { runId, worktree } = reader.state.started;
      const paths = runPaths(project, runId, worktree);
      const wiring = { project, paths, lock, monitor: new LiveOutputs(), attended: false };
      const ports = await this.wire(wiring, reader, null);
      const log = new RunLog(reader.state, ports.journal, ports.clock);
      const plan = await planRollback(runServices(ports, project.settings, launchOptions(wiring, {}), log));
      return { paths: plan.paths, ...(await plan.apply()) };
    });

  /** Calls `action` with the project's environment as this process's own, since git and the checks inherit that. */
  async inEnvironment(action) {
    const own = { ...process.env };
    replaceEnvironment({ ...this.env, AGY_RUNNER_TEST_ROOT: own.AGY_RUNNER_TEST_ROOT });
    try {
      return await action();
    } finally {
      replaceEnvironment(own);
    }
  }

  withLock(flags, action) {
    return this.inEnvironment(() => {
      const project = loadProject({ ...flags, workspace: this.root });
      return WorkspaceLock.during(project, (lock) => action(project, lock));
    });
  }

  async wire(wiring, reader, commits) {
    const ports = await wireRun(wiring, reader, commits);
    const lanes = await Promise.all(this.lanes.map((folder, index) => openLane(wiring, folder, index)));
    return { ...ports, clock: this.clock, agents: this.agents, lanes: lanes.length > 0 ? lanes : ports.lanes };
  }
}

function openLane({ project, paths, lock, monitor }, folder, index) {
  return openWorkspace({
    project,
    paths: { ...paths, workspace: folder, tasksFile: join(folder, 'tasks.md') },
    indexName: `index-lane-${index}`,
    supervisor: lock.supervisor,
    output: { folder: paths.runFolder, mask: lock.secrets.mask, monitor },
  });
}

/** Key by key, because the system's own copy, which `os.homedir` reads, follows only that. */
function replaceEnvironment(variables) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
}

const SWITCHES = ['retry-failed', 'commit', 'worktree', 'allow-dirty', 'plan', 'review', 'no-build-validation'];
const OPTIONS = {
  ...Object.fromEntries(SWITCHES.map((name) => [name, { type: 'boolean' }])),
  model: { type: 'string', short: 'm' },
  task: { type: 'string' },
  'max-tasks': { type: 'string' },
  test: { type: 'string', multiple: true },
  allow: { type: 'string', multiple: true },
};

/** The flags of `run` that mean something to the engine. */
function flagsFrom(args) {
  const { values } = parseArgs({ args, options: OPTIONS });
  return {
    ...values,
    retryFailed: values['retry-failed'],
    allowDirty: values['allow-dirty'],
    buildValidation: !values['no-build-validation'],
    maxTasks: values['max-tasks'] && Number(values['max-tasks']),
  };
}
