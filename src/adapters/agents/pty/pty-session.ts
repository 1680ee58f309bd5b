import { writeFileSync } from 'node:fs';
import type { IPty } from 'node-pty';
import { plainText } from '../../../engine/text/clean.ts';
import type { LiveOutput } from '../../../live-output.ts';
import { diagnostics } from '../../process/diagnostics.ts';
import { spawnInPty } from '../../process/spawn.ts';
import { ensureParentDir } from '../../store/folders.ts';
import type { ScreenCues } from '../profile.ts';
import type { SessionLaunch } from '../transport.ts';
import { SCREEN, Screen } from './screen.ts';

/** Reading stops while the emulator is this far behind, so that a flood is not kept in memory. */
const PAUSE_AT_BYTES = 128 * 1024;
const RESUME_AT_BYTES = 16 * 1024;
/** A short delay gathers the many writes of one frame, or of a flood, into one look. */
const GATHER_MS = 15;
const SAVE_EVERY_MS = 1000;
const ROWS_SAVED_WHILE_RUNNING = 300;
/** The last rows of the conversation may still be redrawn. */
const UNSETTLED_ROWS = 3;

export interface PtyExit {
  code: number;
  /** 0 unless it was killed. */
  signal: number;
}

/** An agent in a PTY, drawn on an emulated screen that is shown live and saved as it goes. */
export class PtySession {
  readonly screen: Screen;
  exit: PtyExit | null = null;
  /** The operator has the keyboard, and may be answering a question. */
  isHeld = false;
  private readonly live: LiveOutput;
  private saver: NodeJS.Timeout | undefined;
  private lastOutputAt = performance.now();
  private unparsedBytes = 0;
  private isFinished = false;
  private printedRows = 0;
  private onChange: (() => void) | null = null;

  static async start(launch: SessionLaunch, cues: ScreenCues): Promise<PtySession> {
    launch.signal.throwIfAborted();
    const { spec, processTree } = launch;
    // Some agents go headless when they see that they are in CI.
    const env = { ...spec.env, COLORTERM: 'truecolor', CI: undefined, GITHUB_ACTIONS: undefined };
    return new PtySession(await spawnInPty({ ...spec, env }, SCREEN, processTree), launch, cues);
  }

  private constructor(
    private readonly child: IPty,
    private readonly launch: SessionLaunch,
    private readonly cues: ScreenCues,
  ) {
    this.screen = new Screen({
      reply: (data) => this.type(data),
      mask: launch.output.mask,
      onStatus: (status) => diagnostics.info({ child: this.pid, status }, 'status code'),
    });
    child.onData((data) => this.take(data));
    child.onExit(({ exitCode, signal = 0 }) => {
      // Only when all that it printed is on the screen.
      this.screen.write('', () => {
        this.exit = { code: exitCode, signal };
        this.onChange?.();
      });
    });
    this.live = {
      file: launch.request.outputFile,
      pane: this.screen,
      bytes: 0,
      lastOutputAt: Date.now(),
      keyboard: {
        type: (keys) => this.type(keys),
        hold: (isHeld) => {
          this.isHeld = isHeld;
        },
      },
    };
    launch.output.monitor.show(this.live);
  }

  get pid(): number {
    return this.child.pid;
  }

  /** How long the screen has been still. */
  get quietMs(): number {
    return this.unparsedBytes > 0 ? 0 : performance.now() - this.lastOutputAt;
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
        this.onChange = null;
        resolve();
      };
      let timer = setTimeout(done, maxMs);
      this.onChange = () => {
        this.onChange = null;
        clearTimeout(timer);
        timer = setTimeout(done, Math.min(maxMs, GATHER_MS));
      };
      signal.addEventListener('abort', done);
    });
    signal.throwIfAborted();
  }

  /** Saves the screen as the turn left it, before the agent's exit redraws it. */
  finish(): void {
    this.isFinished = true;
    clearTimeout(this.saver);
    this.printConversation(0);
    this.save(this.screen.transcript());
    this.launch.output.monitor.hide(this.live);
  }

  private take(data: string | Buffer): void {
    this.lastOutputAt = performance.now();
    this.live.lastOutputAt = Date.now();
    this.live.bytes += data.length;
    this.unparsedBytes += data.length;
    if (!this.isFinished) this.saver ??= setTimeout(() => this.saveProgress(), SAVE_EVERY_MS);
    if (this.unparsedBytes > PAUSE_AT_BYTES) this.child.pause();
    this.screen.write(data, () => {
      this.unparsedBytes -= data.length;
      if (this.unparsedBytes < RESUME_AT_BYTES) this.child.resume();
      this.onChange?.();
    });
  }

  private saveProgress(): void {
    this.saver = undefined;
    this.printConversation(UNSETTLED_ROWS);
    this.save(this.screen.transcript(ROWS_SAVED_WHILE_RUNNING));
  }

  /** For `--verbose`: the rows that have not been printed yet, but for the last few. */
  private printConversation(rowsHeldBack: number): void {
    const { mask, monitor } = this.launch.output;
    if (!monitor.isPrinting) return;
    const rows = this.cues.conversation(this.screen.rows());
    const end = rows.length - rowsHeldBack;
    if (end <= this.printedRows) return;
    monitor.print(`${mask(plainText(rows.slice(this.printedRows, end).join('\n')))}\n`, this.live.file);
    this.printedRows = end;
  }

  private save(transcript: string): void {
    const { folder, mask } = this.launch.output;
    try {
      writeFileSync(ensureParentDir(folder, this.live.file), mask(transcript), { mode: 0o600 });
    } catch {
      // A full disk is the event log's to report.
    }
  }
}
