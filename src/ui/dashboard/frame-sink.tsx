import { EventEmitter } from 'node:events';
import { type Instance, render, Text } from 'ink';
import Spinner from 'ink-spinner';
import type { ReactElement } from 'react';
import { withoutStyle } from '../text/style.ts';
import { SPINNER_AT_REST, SPINNER_WIDTH } from './components/Spinning.tsx';
import type { Painter } from './painter.ts';
import type { Terminal } from './terminal.ts';

/** Stands in for Ink's standard output, and gives each frame to the painter. */
export class FrameSink extends EventEmitter {
  private rows: string[] = [];
  private readonly spinner = new SpinnerCell(() => this.paint());

  constructor(
    private readonly terminal: Terminal,
    private readonly painter: Painter,
  ) {
    super();
  }

  mount(element: ReactElement): Instance {
    // In debug mode Ink hands over each whole frame at once, and draws in CI too.
    const stdout = this as unknown as NodeJS.WriteStream;
    const ink = render(element, { stdout, debug: true, patchConsole: false, exitOnCtrlC: false });
    // A component that throws takes the keys with it. The rejection is left unhandled, so that the command hears of it.
    void ink.waitUntilExit();
    return ink;
  }

  get columns(): number {
    return this.terminal.size.columns;
  }

  write(frame: string): boolean {
    this.rows = frame.split('\n').slice(0, this.terminal.size.rows);
    this.paint();
    return true;
  }

  close(): void {
    this.spinner.close();
  }

  private paint(): void {
    this.painter.paint(this.spinner.into(this.rows));
  }
}

const hasSpinner = (row: string): boolean =>
  row.includes(SPINNER_AT_REST) && withoutStyle(row).trimStart().startsWith(SPINNER_AT_REST);

/**
 * Turns the spinner in a frame. Ink draws its whole tree for any change, so the spinner has a tree of its own, one
 * cell large. Inside the dashboard's it would treble the cost of a silent night.
 */
class SpinnerCell {
  private ink: Instance | null = null;
  private isWanted = false;
  private glyph = SPINNER_AT_REST;

  /** `onStep` is called when the frame is to be painted again. */
  constructor(private readonly onStep: () => void) {}

  /** The frame's rows with the spinner as it stands now. It turns for as long as they have one. */
  into(rows: string[]): string[] {
    this.isWanted = rows.some(hasSpinner);
    // A frame arrives while React is rendering, when no other tree may be mounted.
    if (this.isWanted !== (this.ink !== null)) setImmediate(() => this.mountOrUnmount());
    return rows.map((row) => (hasSpinner(row) ? row.replace(SPINNER_AT_REST, this.glyph) : row));
  }

  close(): void {
    this.isWanted = false;
    this.mountOrUnmount();
  }

  private mountOrUnmount(): void {
    if (this.isWanted) this.ink ??= this.mount();
    else {
      this.ink?.unmount();
      this.ink = null;
    }
  }

  private mount(): Instance {
    const write = (frame: string): void => {
      const glyph = frame.trim();
      if (!this.isWanted || glyph === '' || glyph === this.glyph) return;
      this.glyph = glyph;
      this.onStep();
    };
    const stdout = Object.assign(new EventEmitter(), { columns: SPINNER_WIDTH, write });
    const options = {
      stdout: stdout as unknown as NodeJS.WriteStream,
      debug: true,
      patchConsole: false,
      exitOnCtrlC: false,
    };
    return render(
      <Text>
        <Spinner type="toggle" />
      </Text>,
      options,
    );
  }
}
