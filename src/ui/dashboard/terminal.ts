import { emitKeypressEvents, type Interface, type Key } from 'node:readline';

// The title is saved, the alternate screen entered, the cursor hidden, wrapping turned off, and pastes bracketed.
const ENTER = '\x1b[22;0t\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const LEAVE = '\x1b[?2026l\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l\x1b[23;0t';

export interface TerminalEvents {
  key(name: string, sequence: string): void;
  /** The size changed, or the screen was given back after a suspension. */
  redraw(): void;
}

export const canShowDashboard = (): boolean =>
  Boolean(process.stdin.isTTY && process.stdout.isTTY) && process.env.TERM !== 'dumb';

/** Takes over the terminal, and gives it back as it was on every exit that can be caught. */
export class Terminal {
  private isOpen = false;
  private isPasting = false;
  private title = '';
  private readonly heldBack: (string | Uint8Array)[] = [];
  private readonly writeError = process.stderr.write;

  constructor(private readonly events: TerminalEvents) {
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: 40 } as unknown as Interface);
    // A terminal that has hung up also sends SIGHUP, which stops the run.
    process.stdin.on('error', () => {});
  }

  open(): void {
    this.isOpen = true;
    this.title = '';
    process.stdin.setRawMode(true).on('keypress', this.onKey).resume();
    process.stdout.on('resize', this.events.redraw).write(ENTER);
    process.on('exit', this.close).on('SIGTSTP', this.suspend);
    // A warning from Node or a library waits until the normal screen is back.
    process.stderr.write = (chunk: string | Uint8Array): boolean => this.heldBack.push(chunk) > 0;
  }

  readonly close = (): void => {
    if (!this.isOpen) return;
    this.isOpen = false;
    process.stderr.write = this.writeError;
    process.off('exit', this.close).off('SIGTSTP', this.suspend);
    process.stdout.off('resize', this.events.redraw).write(LEAVE);
    process.stdin.off('keypress', this.onKey).setRawMode(false).pause();
    for (const chunk of this.heldBack.splice(0)) process.stderr.write(chunk);
  };

  readonly write = (text: string): void => {
    if (this.isOpen) process.stdout.write(text);
  };

  /** `title` must be plain text. */
  setTitle(title: string): void {
    if (title !== this.title) this.write(`\x1b]2;${title}\x07`);
    this.title = title;
  }

  readonly suspend = (): void => {
    if (process.platform === 'win32') return;
    this.close();
    // The whole job, as the terminal itself would do. The call returns when the job is continued.
    process.kill(0, 'SIGTSTP');
    this.open();
    this.events.redraw();
  };

  private readonly onKey = (_: unknown, { name, ctrl, meta, shift, sequence = '' }: Key): void => {
    if (name === 'paste-start' || name === 'paste-end') this.isPasting = name === 'paste-start';
    // Pasted text is never a command.
    if (this.isPasting || (meta && name !== 'escape')) this.events.key('', sequence);
    else if (/^[!-~]$/.test(sequence)) this.events.key(sequence, sequence);
    else this.events.key(`${ctrl ? 'ctrl+' : shift ? 'shift+' : ''}${name === 'enter' ? 'return' : name}`, sequence);
  };
}
