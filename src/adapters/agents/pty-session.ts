import { writeFileSync } from 'node:fs';
import { type IPty, spawn } from 'node-pty';
import { plainText } from '../../engine/text/clean.ts';
import type { LiveOutput } from '../../live-output.ts';
import { isWindows, platform } from '../process/platform.ts';
import { drainOnExit } from '../process/pty-drain.ts';
import { ensureParentDir } from '../store/folders.ts';
import type { ScreenCues } from './profile.ts';
import { SCREEN, Screen } from './screen.ts';
import type { SessionLaunch } from './transport.ts';

const PAUSE_AT_BYTES = 128 * 1024;
const RESUME_AT_BYTES = 16 * 1024;

/** An agent in a PTY, drawn on an emulated screen that is shown live and saved as it goes. */
export class PtySession {
  readonly screen: Screen;
  exit: { code: number; signal: number } | null = null;
  /** The operator has the keyboard, and may be answering a question. */
  held = false;
  private readonly child: IPty;
  private readonly live: LiveOutput;
  private readonly saver: NodeJS.Timeout;
  private lastOutput = performance.now();
  private unparsed = 0;
  private savedBytes = 0;
  private printed = 0;
  private wake = (): void => {};

  constructor(
    private readonly launch: SessionLaunch,
    private readonly cues: ScreenCues,
  ) {
    const {
      argv: [file = '', ...args],
      verbatim,
    } = platform.inPty([launch.program, ...launch.args]);
    // Some agents go headless when they see that they are in CI.
    const env = {
      ...launch.env,
      ...launch.processTree.tag,
      PWD: launch.cwd,
      COLORTERM: 'truecolor',
      CI: undefined,
      GITHUB_ACTIONS: undefined,
    };
    this.child = spawn(file, verbatim ? args.join(' ') : args, {
      ...SCREEN,
      name: 'xterm-256color',
      cwd: launch.cwd,
      env: Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined)),
      // As bytes, so that the emulator joins a character that is split over two reads. ConPTY gives only text.
      ...(isWindows ? {} : { encoding: null }),
    });
    launch.processTree.adopt(this.child.pid || undefined);
    if (!isWindows) drainOnExit(this.child);
    this.screen = new Screen((data) => this.type(data), launch.output.mask);
    this.child.onData((data) => this.take(data));
    this.child.onExit(({ exitCode, signal = 0 }) =>
      this.screen.write('', () => {
        this.exit = { code: exitCode, signal };
        this.wake();
      }),
    );
    const hold = (held: boolean): void => {
      this.held = held;
    };
    this.live = {
      file: launch.request.outputFile,
      pane: this.screen,
      bytes: 0,
      lastOutputAt: Date.now(),
      keyboard: { type: (keys) => this.type(keys), hold },
    };
    launch.output.monitor.show(this.live);
    this.saver = setInterval(() => this.save(false), 1000);
  }

  get quietMs(): number {
    return this.unparsed > 0 ? 0 : performance.now() - this.lastOutput;
  }

  get bytes(): number {
    return this.live.bytes;
  }

  type(keys: string): void {
    if (!this.exit) this.child.write(keys);
  }

  /** Waits for the screen to change, or for this long. Rejects on abort. */
  async changed(maxMs: number): Promise<void> {
    const { signal } = this.launch;
    signal.throwIfAborted();
    await new Promise<void>((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', done);
        this.wake = () => {};
        resolve();
      };
      let timer = setTimeout(done, maxMs);
      // A short delay gathers the many writes of one frame, or of a flood, into one look.
      this.wake = () => {
        this.wake = () => {};
        clearTimeout(timer);
        timer = setTimeout(done, Math.min(maxMs, 15));
      };
      signal.addEventListener('abort', done);
    });
    signal.throwIfAborted();
  }

  /** Saves the screen as the turn left it, before the agent's exit redraws it. */
  finish(): void {
    clearInterval(this.saver);
    this.save(true);
    this.launch.output.monitor.hide(this.live);
  }

  /** For when its processes are dead. ConPTY holds its handles until it is told. */
  release(): void {
    if (isWindows && !this.exit) this.child.kill();
  }

  private take(data: string | Buffer): void {
    this.lastOutput = performance.now();
    this.live.lastOutputAt = Date.now();
    this.live.bytes += data.length;
    this.unparsed += data.length;
    if (this.unparsed > PAUSE_AT_BYTES) this.child.pause();
    this.screen.write(data, () => {
      this.unparsed -= data.length;
      if (this.unparsed < RESUME_AT_BYTES) this.child.resume();
      this.wake();
    });
  }

  private save(isFinal: boolean): void {
    if (!isFinal && this.savedBytes === this.live.bytes) return;
    this.savedBytes = this.live.bytes;
    const { folder, mask, monitor } = this.launch.output;
    if (monitor.isPrinting) {
      // The last rows of the conversation may still be redrawn.
      const rows = this.cues.conversation(this.screen.rows());
      const settled = isFinal ? rows.length : Math.max(this.printed, rows.length - 3);
      if (settled > this.printed) monitor.print(`${mask(plainText(rows.slice(this.printed, settled).join('\n')))}\n`);
      this.printed = settled;
    }
    try {
      writeFileSync(ensureParentDir(folder, this.live.file), mask(this.screen.transcript(isFinal ? undefined : 300)), {
        mode: 0o600,
      });
    } catch {
      // A full disk is the event log's to report.
    }
  }
}
