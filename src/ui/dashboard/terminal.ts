import type { Size } from './layout.ts';

const TAKE_SCREEN = [
  '\x1b[22;0t', // Save the window's title.
  '\x1b[?1049h', // Enter the alternate screen.
  '\x1b[?25l', // Hide the cursor.
  '\x1b[?7l', // Do not wrap at the edge.
  '\x1b[?2004h', // Mark pasted text.
].join('');
/** A frame that was cut short may have left the terminal holding its output, or in some style. */
const END_ANY_FRAME = '\x1b[?2026l\x1b[0m';
const GIVE_BACK_SCREEN = `${END_ANY_FRAME}\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t`;
const MIN_COLUMNS = 12;

export const canShowDashboard = (): boolean =>
  Boolean(process.stdin.isTTY && process.stdout.isTTY) && process.env.TERM !== 'dumb';

/** Takes over the terminal, and gives it back as it was on every exit that can be caught. */
export class Terminal {
  private isOpen = false;
  private title = '';
  private readonly heldBack: (string | Uint8Array)[] = [];
  private readonly writeToStderr = process.stderr.write;

  /** `redraw` is called when the size has changed, and when the screen is back after a suspension. */
  constructor(private readonly redraw: () => void) {
    // A terminal that has hung up also sends SIGHUP, which ends the dashboard.
    process.stdin.on('error', () => {});
  }

  get size(): Size {
    return { columns: Math.max(MIN_COLUMNS, process.stdout.columns || 80), rows: process.stdout.rows || 24 };
  }

  open(): void {
    this.isOpen = true;
    process.stdin.setRawMode(true);
    process.stdin.resume();
    process.stdout.on('resize', this.redraw);
    process.on('exit', this.close);
    process.on('SIGTSTP', this.suspend);
    // A warning from Node or a library waits until the normal screen is back.
    process.stderr.write = (chunk: string | Uint8Array): boolean => {
      this.heldBack.push(chunk);
      return true;
    };
    this.write(TAKE_SCREEN);
  }

  readonly close = (): void => {
    if (!this.isOpen) return;
    this.write(GIVE_BACK_SCREEN);
    this.isOpen = false;
    process.stderr.write = this.writeToStderr;
    process.off('SIGTSTP', this.suspend);
    process.off('exit', this.close);
    process.stdout.off('resize', this.redraw);
    process.stdin.setRawMode(false);
    process.stdin.pause();
    for (const chunk of this.heldBack.splice(0)) process.stderr.write(chunk);
  };

  readonly write = (text: string): void => {
    if (this.isOpen) process.stdout.write(text);
  };

  /** `title` must be plain text. */
  readonly setTitle = (title: string): void => {
    this.title = title;
    this.write(`\x1b]2;${title}\x07`);
  };

  ringBell(): void {
    this.write('\x07');
  }

  readonly suspend = (): void => {
    if (process.platform === 'win32') return;
    this.close();
    // The whole job, as the terminal itself would do. The call returns when the job is continued.
    process.kill(0, 'SIGTSTP');
    this.open();
    this.setTitle(this.title);
    this.redraw();
  };
}
