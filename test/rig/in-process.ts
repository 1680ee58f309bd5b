import { stripVTControlCharacters } from 'node:util';
import { Command } from 'commander';
import { readRun } from '../../src/adapters/store/run-store.ts';
import { WorkspaceLock } from '../../src/adapters/workspace/workspace-lock.ts';
import { adapters } from '../../src/cli/adapters.ts';
import { describeError } from '../../src/cli/exit.ts';
import { addProjectFlags, addRunFlags } from '../../src/cli/flags.ts';
import { type Launch, prepareLaunch } from '../../src/cli/launch.ts';
import { loadProject } from '../../src/cli/project.ts';
import { reopenTask, withStoppedRun } from '../../src/cli/stopped-run.ts';
import { UserError } from '../../src/engine/errors.ts';
import { EXIT_CODE, HaltError } from '../../src/engine/log/halt.ts';
import { publicStatus } from '../../src/engine/log/public-json.ts';
import { findRunId } from '../../src/engine/manage/find-plans.ts';
import { planRollback } from '../../src/engine/manage/rollback.ts';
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

  constructor({ rules = [], script = {}, adaptPorts = (ports) => ports, ...contents } = {}) {
    super(contents);
    this.adaptPorts = adaptPorts;
    this.script(rules, script);
  }

  script = (rules, rest) => this.agents.script(rules, rest);
  classified = () => this.agents.classified;
  sessions = () => this.agents.sessions;

  /** The fold of the newest run's log. */
  state = () => readRun(this.path('.antigravity'), this.runs().at(-1));

  /** What `status --json` prints when no runner is alive. */
  status = () => publicStatus(this.state(), false);

  /** Waits until the log has this many events of a type, and returns the last of them. */
  logged = (type, count = 1) =>
    until(
      () => this.runs().length > 0 && this.events(type)[count - 1],
      () => `${type} is logged ${count} times`,
    );

  /**
   * Launches the run. `done` gives its exit `code`, the closing `summary`, and `all` that it said. `options` replace
   * those of the launch, and `adaptPorts` may wrap its ports.
   */
  start(args = [], { options = {}, adaptPorts = this.adaptPorts } = {}) {
    let launch: Launch;
    const typed = flagsFrom(args);
    const flags = { ...typed, workspace: this.root, tasks: typed.tasks && this.path(typed.tasks), typed: [] };
    const adapt = async (usual) => {
      return {
        ports: adaptPorts(this.withOwnPorts(usual.ports)),
        options: { ...usual.options, ...options },
      };
    };
    const request = {
      attended: Boolean(options.attended),
      waitsForAnswers: Boolean(options.attended),
      accept: null,
      command: null,
      print: null,
      socket: null,
      isWatched: () => false,
      adapt,
    };
    const runToEnd = async () => {
      const project = loadProject(flags);
      launch = await prepareLaunch(project, flags, request);
      const ended = await launch.run();
      if (!ended) return runToEnd();
      const summary = stripVTControlCharacters(outcomeLines(launch.served.state, 200, 'report.md').join('\n'));
      return { code: ended.exitCode, summary, all: `${summary}\n${ended.halt?.reason ?? ''}` };
    };
    return {
      done: this.inEnvironment(runToEnd).catch(refusal),
      send: (command) => launch.served.send(command, 'terminal'),
    };
  }

  run = (...args) => this.start(args).done;

  /** Takes back the unfinished task of the newest run, as `rollback --yes` does. */
  rollback = () =>
    this.inEnvironment(async () => {
      const project = loadProject({ workspace: this.root });
      const runId = await findRunId(adapters.runs, project.stateFolder);
      return withStoppedRun(project, runId, { isInCheckout: false, commits: false }, async (ports) => {
        const plan = await planRollback(ports);
        return { paths: plan.paths, ...(await plan.apply()) };
      });
    });

  /** Takes back a finished task of the newest run, as `rollback --task` does. */
  undo = (task) =>
    this.inEnvironment(() => {
      const run = { project: loadProject({ workspace: this.root }), runId: this.runs().at(-1), state: this.state() };
      return reopenTask(run, { type: 'undo', task, text: '' });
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
      return WorkspaceLock.during(project, null, (lock) => action(project, lock));
    });
  }

  withOwnPorts = (ports) => ({ ...ports, clock: this.clock, agents: this.agents });
}

/** What is refused before there is an engine. Any other error is a fault, and fails the test. */
function refusal(error) {
  if (error instanceof UserError) return { code: EXIT_CODE.cannotStart, summary: '', all: describeError(error) };
  if (error instanceof HaltError) return { code: EXIT_CODE.halted, summary: '', all: describeError(error) };
  throw error;
}

/** Key by key, because the system's own copy, which `os.homedir` reads, follows only that. */
function replaceEnvironment(variables) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(variables)) if (value !== undefined) process.env[name] = value;
}

function flagsFrom(args) {
  const run = addProjectFlags(new Command().exitOverride());
  addRunFlags(run);
  return run.parse(args, { from: 'user' }).opts();
}
