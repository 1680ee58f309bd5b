import { EventEmitter } from 'node:events';
import { type Instance, render, Text } from 'ink';
import Spinner from 'ink-spinner';
import { withoutStyle } from '../text/style.ts';
import { SPINNER_AT_REST, SPINNER_WIDTH } from './components/Spinning.tsx';

const hasSpinner = (row: string): boolean =>
  row.includes(SPINNER_AT_REST) && withoutStyle(row).trimStart().startsWith(SPINNER_AT_REST);

/**
 * Turns the spinner in a frame. Ink draws its whole tree for any change, so the spinner has a tree of its own, one
 * cell large. Inside the dashboard's it would treble the cost of a silent night.
 */
export class SpinnerCell {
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
