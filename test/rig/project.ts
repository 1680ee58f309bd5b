import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import which from 'which';
import { isWindows, platform } from '../../src/adapters/process/platform.ts';
import { linesOf, REPOSITORY, until, writeFiles } from './files.ts';
import { ProjectFolder } from './project-folder.ts';

export { CLI } from './project-folder.ts';

const SIMULATOR = join(REPOSITORY, 'dist/agy-simulator.js');
/** The supervisor numbers the process tree of each session and check. */
const TREE_TAG = /^AGY_RUNNER_[0-9A-F]+=\d+$/;
const HELPERS_EXIT_MS = 10_000;
let probes: string;

/** The simulator answers the two start-up probes once, and the shim repeats that: it saves two starts of Node a launch. */
function withRememberedProbes(shim) {
  const answer = (args) =>
    execFileSync(process.execPath, [SIMULATOR, ...args.split(' ')], { env: {}, stdio: 'pipe' })
      .toString()
      .trim();
  probes ??= ['--version', '--output-format json models']
    .map((args) => `[ "$*" = '${args}' ] && echo '${answer(args)}' && exit\n`)
    .join('');
  return shim.replace('\n', () => `\n${probes}`);
}

/** A project that is run by the built command, with the simulator as its `agy`. */
export class Project extends ProjectFolder {
  constructor({ rules = [], script = {}, ...contents } = {}) {
    super(contents);
    this.scriptFile = join(this.home, 'script.json');
    this.env.AGY_SIMULATOR_SCRIPT = this.scriptFile;
    this.script(rules, script);
  }

  install(name, argv) {
    writeFiles(join(this.home, 'bin'), platform.shims(name, argv));
  }

  /** Puts the real bubblewrap on the PATH, and the simulator's own files where a confined agy may write. */
  offerSandbox() {
    this.install('bwrap', [which.sync('bwrap')]);
    this.shell('mkdir -p ~/.gemini; mv ~/script.json* ~/.gemini');
    this.scriptFile = join(this.home, '.gemini/script.json');
    this.env.AGY_SIMULATOR_SCRIPT = this.scriptFile;
    return this;
  }

  script(rules, rest = {}) {
    this.install('agy', [process.execPath, SIMULATOR]);
    if (!isWindows && !rest.version && !rest.signedOut)
      this.write({ '../bin/agy': withRememberedProbes(this.read('../bin/agy')) });
    writeFiles(dirname(this.scriptFile), {
      'script.json': JSON.stringify({ rules, ...rest }),
      'script.json.counts': '',
    });
  }

  /** The sessions that the simulator has played. */
  sessions = () => linesOf(`${this.scriptFile}.sessions`).map((line) => JSON.parse(line));

  classified = () => linesOf(`${this.scriptFile}.classified`).map((line) => JSON.parse(line));

  status = async () => JSON.parse((await this.run('status', '--json')).stdout);

  start = (args, options) => this.startCommand(args, options);
  run = (...args) => this.start(args).done;

  /**
   * The processes of this project that outlive the runner. Those of a session or a check must have gone already. The
   * runner's own helpers, such as the watchdog, end because it does, so they are waited for.
   */
  async leftovers() {
    const living = async () =>
      (await platform.processes()).filter((each) =>
        each.environment().includes(`AGY_SIMULATOR_SCRIPT=${this.scriptFile}`),
      );
    const isOfSessionOrCheck = (each) => each.environment().some((variable) => TREE_TAG.test(variable));
    const tagged = (await living()).filter(isOfSessionOrCheck);
    if (tagged.length > 0) return tagged.map(({ pid }) => pid);
    const isQuiet = async () => (await living()).length === 0;
    // Whatever is still there when the time is up is the answer.
    await until(isQuiet, undefined, HELPERS_EXIT_MS).catch(() => {});
    return (await living()).map(({ pid }) => pid);
  }
}

export const isAlive = async (pid) => (await platform.processes(pid)).length > 0;

export const MODES = [
  ['interactive', '--interactive'],
  ['one-shot', '--one-shot'],
];

/** A rule for an agent that does real work on a task. */
export const adds = (name, more = {}) => ({
  when: `Add ${name}`,
  steps: [{ write: { [`${name}.lua`]: `return "${name}"\n` } }],
  ...more,
});

/** A rule for an agent that writes a file and then works until `../go` exists. */
export const blocks = (name, ...steps) => ({
  when: `Add ${name}`,
  steps: [
    { write: { [`${name}.lua`]: `return "${name}"\n` } },
    ...steps,
    { write: { '../working': '' } },
    { waitFor: '../go' },
  ],
});

export const working = (project) => until(() => project.exists('../working'));
export const go = (project) => project.write({ '../go': '' });
