import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import which from 'which';
import { readOwner } from '../../src/adapters/process/owner-file.ts';
import { isWindows } from '../../src/adapters/process/platform.ts';
import { linesOf, REPOSITORY, temporaryFolder, until, writeFiles } from './files.ts';

export const CLI = process.env.AGY_RUNNER_CLI ?? join(REPOSITORY, 'dist/cli.js');

const TOOLS =
  'npm git sh bash env sleep cat rm mv cp mkdir touch chmod ln sed grep basename dirname uname tr wc head seq expr setsid make printf true false mkfifo';
let toolPath: string;

/** A PATH with the ordinary tools and nothing else, so that no test can find an agent that is on this machine. */
function tools() {
  if (isWindows)
    return [
      // Under Wine, this is the folder of the stand-ins, which must come before Wine's own programs.
      dirname(which.sync('powershell')),
      dirname(process.execPath),
      dirname(which.sync('git')),
      join(process.env.SystemRoot, 'System32'),
    ].join(delimiter);
  const folder = temporaryFolder();
  symlinkSync(process.execPath, join(folder, 'node'));
  for (const name of TOOLS.split(' ')) {
    const found = which.sync(name, { nothrow: true });
    if (found) symlinkSync(found, join(folder, name));
  }
  return folder;
}

/** A project in a temporary folder, with its own HOME and PATH, and what a test may ask about it. A subclass has `run`. */
export class ProjectFolder {
  home = temporaryFolder();

  constructor({
    tasks = '- [ ] Add one\n',
    files = {},
    settings = {},
    git = false,
    env = {},
    folder = 'project',
  } = {}) {
    toolPath ??= tools();
    this.root = join(this.home, folder);
    this.env = {
      ...(isWindows
        ? {
            SystemRoot: process.env.SystemRoot,
            ComSpec: process.env.ComSpec,
            PATHEXT: process.env.PATHEXT,
            USERPROFILE: this.home,
            TEMP: this.home,
            // For a path with a dot folder in it, agy needs a junction, which Wine cannot make.
            ...(process.env.WINEPREFIX && { XDG_STATE_HOME: join(this.home, 'state') }),
            LOCALAPPDATA: join(this.home, 'local'),
          }
        : {}),
      PATH: [join(this.home, 'bin'), toolPath].join(delimiter),
      HOME: this.home,
      TMPDIR: this.home,
      LANG: 'C.UTF-8',
      TZ: 'UTC',
      GIT_CONFIG_NOSYSTEM: '1',
      ...env,
    };
    writeFiles(this.home, {
      '.gitconfig':
        '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n',
    });
    this.write({ ...(tasks === null ? { '.keep': '' } : { 'tasks.md': tasks }), ...files });
    if (settings) this.settings(settings);
    if (git) {
      this.git('init', '-q');
      this.commitAll();
    }
  }

  /** The review and the proof would each take a scripted session, so they are off unless a test asks for them. */
  settings(settings) {
    this.write({
      'agy-runner.json': JSON.stringify({
        ...settings,
        phases: { review: false, ...settings.phases },
        verification: { proof: false, ...settings.verification },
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

  runs = () => {
    const names = this.exists('.antigravity/runs') ? readdirSync(this.path('.antigravity/runs')) : [];
    return names.filter((name) => name !== '.gitignore').sort();
  };
  runFolder = () => this.path(`.antigravity/runs/${this.runs().at(-1)}`);

  events(type) {
    const events = linesOf(join(this.runFolder(), 'events.jsonl')).map((line) => JSON.parse(line));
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

  /** The records of the runners that hold a lock. */
  locks() {
    const folder = this.path('.antigravity/locks');
    return readdirSync(folder).flatMap((name) => (name.endsWith('.json') && readOwner(join(folder, name))) || []);
  }

  /** Waits until the watchdog of a killed runner has done its work. */
  watchdogDone = () =>
    until(() => !readdirSync(this.path('.antigravity/locks')).some((name) => name.endsWith('.json')));

  shell = (command, cwd = this.root) =>
    execFileSync('sh', ['-ec', command], { cwd, env: this.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();

  /** The content of each saved copy of a file, oldest first. */
  savedCopies(name) {
    const folders = this.exists('.antigravity/saved') ? readdirSync(this.path('.antigravity/saved')).sort() : [];
    const copies = folders.map((folder) => `.antigravity/saved/${folder}/${name}`);
    return copies.filter(this.exists).map(this.read);
  }

  /** All that the runner has written for people or agents to read. */
  everythingSaved() {
    const names = readdirSync(this.runFolder(), { recursive: true }).filter((name) =>
      /\.(md|log|jsonl?|patch)$/.test(name),
    );
    return names.map((name) => readFileSync(join(this.runFolder(), name), 'utf8')).join('\n');
  }

  /** Starts the built command in this project. */
  startCommand(args = [], { env = {}, cwd = this.root, nodeArgs = [], node = process.execPath, cli = CLI } = {}) {
    const child = spawn(node, [...nodeArgs, cli, ...args], {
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

  /** Runs the built command, and insists on its exit code. */
  commandExits = async (code, ...args) => withExitCode(code, await this.startCommand(args).done);

  /** Calls `run`, and insists on its exit code. */
  exits = async (code, ...args) => withExitCode(code, await this.run(...args));
}

function withExitCode(code, result) {
  if (result.code === code) return result;
  throw new Error(`Expected exit ${code}, got ${result.code ?? result.signal}:\n${result.all}`);
}
