import { EventEmitter } from 'node:events';
import { type Instance, render } from 'ink';
import type { ReactElement } from 'react';
import type { Painter } from './painter.ts';
import { SpinnerCell } from './spinner-cell.tsx';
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
