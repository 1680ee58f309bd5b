import type { Instance } from 'ink';
import type { ReactElement } from 'react';
import type { RunEvent } from '../../engine/log/events.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { asShown } from '../report/phases.ts';
import type { RunSource } from '../source.ts';
import { wantsColour } from '../text/style.ts';
import { Dashboard } from './components/Dashboard.tsx';
import { FrameSink } from './frame-sink.tsx';
import { readKeys } from './key-reader.ts';
import { Painter } from './painter.ts';
import type { Choice } from './screen.ts';
import { Terminal } from './terminal.ts';

export interface FullScreenOptions {
  source: RunSource;
  preview?: Preview;
  title: string;
  agentNote?: string;
  isReadOnly?: boolean;
  /** The operator wants to leave. It is called again for each further Ctrl+C. */
  onQuit?(): void;
}

/** Mounts the dashboard on the real terminal, and tells the command what the operator chose. */
export class FullScreen {
  private readonly terminal = new Terminal(() => this.redraw());
  private readonly painter = new Painter(this.terminal.write, wantsColour(process.stdout));
  private readonly keys = readKeys(process.stdin);
  private readonly frames = new FrameSink(this.terminal, this.painter);
  private readonly ink: Instance;
  private source: RunSource;
  private preview: Preview | null;
  private unsubscribe: () => void;
  private choice: Choice | null = null;
  private resolveChoice: ((choice: Choice) => void) | null = null;

  constructor(private readonly options: FullScreenOptions) {
    this.source = options.source;
    this.preview = options.preview ?? null;
    this.unsubscribe = this.source.subscribe((event) => this.ringFor(event));
    this.terminal.open();
    this.ink = this.frames.mount(this.element());
  }

  /** Goes over to a launch that is about to start, as soon as it has something to show. */
  show(source: RunSource): void {
    this.unsubscribe();
    this.unsubscribe = source.subscribe((event) => {
      const hasSomethingToShow = asShown(source.state).listing.length > 0 || source.state.ended !== null;
      if (this.source !== source && hasSomethingToShow) this.switchTo(source);
      this.ringFor(event);
    });
  }

  /** How the operator left this screen. They may have chosen already, while the launch was still winding up. */
  waitForChoice(): Promise<Choice> {
    return new Promise((resolve) => {
      if (this.choice) resolve(this.choice);
      else this.resolveChoice = resolve;
    });
  }

  /** For `q` and Ctrl+C, and for a signal. It overrides any earlier choice. */
  readonly quit = (): void => {
    this.choose('quit');
    this.options.onQuit?.();
  };

  close(): void {
    this.unsubscribe();
    this.terminal.close();
    this.ink.unmount();
    this.frames.close();
  }

  private readonly choose = (choice: Choice): void => {
    this.choice = choice;
    this.resolveChoice?.(choice);
    this.ink.rerender(this.element());
  };

  private switchTo(source: RunSource): void {
    this.source = source;
    this.preview = null;
    if (this.choice !== 'quit') this.choice = null;
    this.ink.rerender(this.element());
  }

  private ringFor(event: RunEvent): void {
    const hasEndedByItself = event.type === 'run.ended' && event.outcome !== 'stopped';
    if (
      hasEndedByItself ||
      event.type === 'checklist.questioned' ||
      event.type === 'task.asked' ||
      event.type === 'plan.asked'
    )
      this.terminal.ringBell();
  }

  private redraw(): void {
    this.painter.forget();
    this.ink.rerender(this.element());
  }

  private element(): ReactElement {
    return (
      <Dashboard
        source={this.source}
        preview={this.preview}
        title={this.options.title}
        agentNote={this.options.agentNote}
        isReadOnly={this.options.isReadOnly ?? false}
        choice={this.choice}
        size={this.terminal.size}
        keys={this.keys}
        onChoose={this.choose}
        onQuit={this.quit}
        onSuspend={this.terminal.suspend}
        onWindowTitle={this.terminal.setTitle}
      />
    );
  }
}
