import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { isWindows, platform } from '../../src/adapters/process/platform.ts';
import { REPOSITORY, temporaryFolder, until, writeFiles } from './files.ts';

export const CLI = process.env.AGY_RUNNER_CLI ?? join(REPOSITORY, 'dist/cli.js');

const TOOLS =
  'npm git sh bash env sleep cat rm mv cp mkdir touch chmod ln sed grep basename dirname uname tr wc head seq expr setsid make printf true false';
let toolPath: string;

/** A PATH with the ordinary tools and nothing else, so that no test can find an agent that is on this machine. */
function tools() {
  if (isWindows)
    return [
      dirname(process.execPath),
      dirname(which.sync('git')),
      join(process.env.SystemRoot, 'System32'),
      dirname(which.sync('powershell')),
    ].join(delimiter);
  const folder = temporaryFolder();
  symlinkSync(process.execPath, join(folder, 'node'));
  for (const name of TOOLS.split(' ')) {
    const found = which.sync(name, { nothrow: true });
    if (found) symlinkSync(found, join(folder, name));
  }
  return folder;
}

const SIMULATOR = join(REPOSITORY, 'dist/agy-simulator.js');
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

const lines = (path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : []);

/** A project in a temporary folder, with its own HOME and PATH, and the simulator as its `agy`. */
export class Project {
  home = temporaryFolder();

  constructor({
    tasks = '- [ ] Add one\n',
    files = {},
    rules = [],
    script = {},
    settings = {},
    git = false,
    env = {},
    folder = 'project',
  } = {}) {
    toolPath ??= tools();
    this.root = join(this.home, folder);
    this.scriptFile = join(this.home, 'script.json');
    this.env = {
      ...(isWindows
        ? {
            SystemRoot: process.env.SystemRoot,
            ComSpec: process.env.ComSpec,
            PATHEXT: process.env.PATHEXT,
            USERPROFILE: this.home,
            TEMP: this.home,
          }
        : {}),
      PATH: [join(this.home, 'bin'), toolPath].join(delimiter),
      HOME: this.home,
      TMPDIR: this.home,
      LANG: 'C.UTF-8',
      TZ: 'UTC',
      GIT_CONFIG_NOSYSTEM: '1',
      AGY_SIMULATOR_SCRIPT: this.scriptFile,
      ...env,
    };
    writeFiles(this.home, {
      '.gitconfig':
        '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n',
    });
    this.script(rules, script);
    this.write({ ...(tasks === null ? { '.keep': '' } : { 'tasks.md': tasks }), ...files });
    if (settings) this.settings(settings);
    if (git) {
      this.git('init', '-q');
      this.commitAll();
    }
  }

  install(name, argv) {
    writeFiles(join(this.home, 'bin'), platform.shims(name, argv));
  }

  script(rules, rest = {}) {
    this.install('agy', [process.execPath, SIMULATOR]);
    if (!isWindows && !rest.version && !rest.signedOut)
      this.write({ '../bin/agy': withRememberedProbes(this.read('../bin/agy')) });
    writeFiles(this.home, { 'script.json': JSON.stringify({ rules, ...rest }), 'script.json.counts': '' });
  }

  settings(settings) {
    this.write({
      'agy-runner.json': JSON.stringify({
        ...settings,
        retry: { maxRetries: 0, backoffBaseSeconds: 0.01, ...settings.retry },
      }),
    });
  }

  write(files) {
    writeFiles(this.root, files);
  }

  path = (name) => join(this.root, name);
  read = (name) => readFileSync(this.path(name), 'utf8');
  exists = (name) => existsSync(this.path(name));
  git = (...args) =>
    execFileSync('git', args, { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

  commitAll(message = 'Start') {
    this.git('add', '-A');
    this.git('commit', '-qm', message);
  }

  /** The marks of the checklist's boxes, in order. */
  marks = (name = 'tasks.md') =>
    [...this.read(name).matchAll(/^[\s>]*(?:[-*+]|\d+\.) \[(.)\]/gm)].map(([, mark]) => mark).join('');

  /** The sessions that the simulator has played. */
  sessions = () => lines(`${this.scriptFile}.sessions`).map((line) => JSON.parse(line));

  runs = () => (this.exists('.antigravity/runs') ? readdirSync(this.path('.antigravity/runs')).sort() : []);
  runFolder = () => this.path(`.antigravity/runs/${this.runs().at(-1)}`);

  events(type) {
    const events = lines(join(this.runFolder(), 'events.jsonl')).map((line) => JSON.parse(line));
    return events.filter((event) => type === undefined || event.type === type);
  }

  halt = () => this.events('run.ended').at(-1).halt;
  failures = () => this.events('attempt.failed').map(({ failure }) => failure.kind);
  flags = () => this.events('task.verified').flatMap(({ flags }) => flags.map(({ kind }) => kind));
  notices = () =>
    this.events('notice')
      .map(({ message }) => message)
      .join('\n');
  report = () => readFileSync(join(this.runFolder(), 'report.md'), 'utf8');
  status = async () => JSON.parse((await this.run('status', '--json')).stdout);

  /** All that the runner has written for people or agents to read. */
  everythingSaved() {
    const names = readdirSync(this.runFolder(), { recursive: true }).filter((name) =>
      /\.(md|log|jsonl?|patch)$/.test(name),
    );
    return names.map((name) => readFileSync(join(this.runFolder(), name), 'utf8')).join('\n');
  }

  start(args = [], { env = {}, cwd = this.root, nodeArgs = [] } = {}) {
    const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], {
      cwd,
      env: { ...this.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const done = new Promise((resolve) =>
      child.on('close', (code, signal) => resolve({ code, signal, ...output, all: output.stdout + output.stderr })),
    );
    return { child, output, done };
  }

  run = (...args) => this.start(args).done;

  /** Runs the command and insists on its exit code, showing its output if that is another. */
  async exits(code, ...args) {
    const result = await this.run(...args);
    if (result.code !== code)
      throw new Error(`Expected exit ${code}, got ${result.code ?? result.signal}:\n${result.all}`);
    return result;
  }

  /** Waits until the watchdog of a killed runner has done its work, and a file written from now on is dated later. */
  watchdogDone = async () => {
    await until(() => !readdirSync(this.path('.antigravity/locks')).some((name) => name.endsWith('.json')));
    // Files are dated by a coarse clock that lags Date.now() by some milliseconds.
    const doneAt = Date.now();
    const probe = join(this.home, 'clock');
    await until(() => {
      writeFileSync(probe, 'x');
      return statSync(probe).ctimeMs > doneAt;
    });
  };

  /** Living processes that were started from this project's environment. */
  async processes() {
    return (await platform.processes())
      .filter((each) => each.environment().includes(`AGY_SIMULATOR_SCRIPT=${this.scriptFile}`))
      .map(({ pid }) => pid);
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
