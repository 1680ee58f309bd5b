import { stripVTControlCharacters } from 'node:util';
import unicode from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { isWindows, platform } from '../../src/adapters/process/platform.ts';
import { drainOnExit } from '../../src/adapters/process/pty-drain.ts';
import { until } from './files.ts';
import { CLI } from './project.ts';

/** The built command in a real PTY, read through an emulator. */
export class Terminal {
  raw = '';
  title = '';
  bells = 0;

  constructor(project, args = [], { cols = 80, rows = 24, env = {}, program = [process.execPath, CLI] } = {}) {
    this.screen = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.screen.loadAddon(new unicode.Unicode11Addon());
    this.screen.unicode.activeVersion = '11';
    this.screen.onTitleChange((title) => Object.assign(this, { title }));
    this.screen.onBell(() => this.bells++);
    // Wine gives a program its console only through the stand-in for cmd.exe.
    if (isWindows) project.install('in-terminal', program);
    const { argv, verbatim } = platform.inPty([
      ...(isWindows ? [project.path('../bin/in-terminal.cmd')] : program),
      ...args,
    ]);
    this.child = spawn(argv[0], verbatim ? argv.slice(1).join(' ') : argv.slice(1), {
      cols,
      rows,
      name: env.TERM ?? 'xterm-256color',
      cwd: project.root,
      env: { ...project.env, ...env },
    });
    if (!isWindows) drainOnExit(this.child);
    this.child.onData((data) => {
      this.raw += data;
      this.screen.write(data);
    });
    this.exit = new Promise((resolve) =>
      this.child.onExit(({ exitCode }) => this.screen.write('', () => resolve(exitCode))),
    );
  }

  get isAlternate() {
    return this.screen.buffer.active.type === 'alternate';
  }

  rows() {
    const buffer = this.screen.buffer.active;
    return Array.from({ length: buffer.length }, (_, index) => buffer.getLine(index).translateToString(true));
  }

  text = () => this.rows().join('\n');
  type = (keys) => this.child.write(keys);

  /** Waits for the text, in a frame that has been drawn whole. */
  shows(pattern) {
    const matches = () => (typeof pattern === 'string' ? this.text().includes(pattern) : pattern.test(this.text()));
    return until(
      () => matches() && !this.screen.modes.synchronizedOutputMode,
      () => `${pattern} on\n${this.text()}`,
    );
  }

  /** As `shows`, for a story that also runs under Wine, whose console prints escape codes as text. */
  says(pattern) {
    if (!process.env.WINEPREFIX) return this.shows(pattern);
    const said = () => stripVTControlCharacters(this.raw.replace(/\x1b\[\?25[lh]|\r?\n/g, ''));
    const matches = () => (typeof pattern === 'string' ? said().includes(pattern) : pattern.test(said()));
    return until(matches, () => `${pattern} in\n${JSON.stringify(this.raw.slice(-6000))}`);
  }

  /** As when its window is closed, or its ssh connection drops. */
  close = () => (isWindows ? this.child.kill() : this.child.destroy());

  resize(cols, rows) {
    this.screen.resize(cols, rows);
    this.child.resize(cols, rows);
  }

  /** For each row of the panes, the columns that hold a border. */
  borders() {
    const buffer = this.screen.buffer.active;
    return Array.from({ length: this.screen.rows - 7 }, (_, index) => {
      const row = buffer.getLine(index + 3);
      return [...Array(this.screen.cols).keys()]
        .filter((column) => row.getCell(column).getChars().startsWith('│'))
        .join();
    });
  }
}
