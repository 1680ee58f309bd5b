import { EventEmitter } from 'node:events';
import { type Instance, render } from 'ink';
import type { ReactElement } from 'react';
import type { RunEvent } from '../../engine/log/events.ts';
import { progressOf, runWait } from '../../engine/log/queries.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
import type { RunSource } from '../source.ts';
import { wantsColour } from '../text/style.ts';
import { Activity } from './components/Activity.tsx';
import { Body } from './components/Body.tsx';
import { Footer } from './components/Footer.tsx';
import { Header } from './components/Header.tsx';
import { Pulse } from './components/Pulse.tsx';
import { HEADER_ROWS, type Size } from './layout.ts';
import { type Choice, type Host, Model } from './model.ts';
import { Painter } from './painter.ts';
import { Terminal } from './terminal.ts';

const OUTPUT_EVERY_MS = 125;

/** Ink redraws every cell of a tree for any change, so parts that change at different rates are trees of their own. */
class Band {
  rows: string[] = [];
  private instance: Instance | undefined;
  private readonly stdout;

  constructor(onFrame: () => void) {
    const write = (frame: string): boolean => {
      this.rows = frame.split('\n');
      onFrame();
      return true;
    };
    this.stdout = Object.assign(new EventEmitter(), { columns: 1, write });
  }

  draw(element: ReactElement, columns: number): void {
    if (columns !== this.stdout.columns) this.close();
    this.stdout.columns = columns;
    // In debug mode Ink hands over each whole frame at once, and draws in CI too.
    const options = {
      stdout: this.stdout as unknown as NodeJS.WriteStream,
      debug: true,
      patchConsole: false,
      exitOnCtrlC: false,
    };
    if (this.instance) this.instance.rerender(element);
    else this.instance = render(element, options);
  }

  close(): void {
    this.instance?.unmount();
    this.instance = undefined;
  }
}

/** The full-screen dashboard on the real terminal. */
export class Dashboard {
  private readonly model: Model;
  private readonly terminal = new Terminal({
    key: (name, sequence) => this.press(name, sequence),
    redraw: () => this.resize(),
  });
  private readonly painter = new Painter(this.terminal.write, wantsColour(process.stdout));
  private readonly bands = {
    header: this.band(),
    body: this.band(),
    activity: this.band(),
    footer: this.band(),
    pulse: this.band(),
  };
  private readonly timer = setInterval(() => this.tick(), OUTPUT_EVERY_MS);
  private unsubscribe: () => void;
  private chosen: ((choice: Choice) => void) | null = null;
  private drawn = { second: 0, output: '' };
  private isStale = false;
  private isDrawing = false;
  private soon: NodeJS.Immediate | undefined;

  constructor(source: RunSource, preview: Preview | null, host: Omit<Host, 'choose' | 'suspend'>) {
    this.model = new Model(
      source,
      preview,
      { ...host, choose: (choice) => this.chosen?.(choice), suspend: this.terminal.suspend },
      terminalSize(),
    );
    this.unsubscribe = source.subscribe(this.onEvent);
    this.terminal.open();
    this.draw(true);
  }

  show(source: RunSource): void {
    this.unsubscribe();
    this.unsubscribe = source.subscribe(this.onEvent);
    this.model.show(source);
    // Drawn with the run's first events: a new run has no task list until then.
    this.isStale = true;
  }

  /** Waits for a key that leaves the preview, the halt screen or an attached dashboard. */
  choice(): Promise<Choice> {
    this.draw(true);
    return new Promise((resolve) => {
      this.chosen = resolve;
    });
  }

  /** As Ctrl+C does, for a signal. */
  interrupt(): void {
    this.model.interrupt();
    this.isStale = true;
  }

  close(): void {
    clearInterval(this.timer);
    clearImmediate(this.soon);
    this.unsubscribe();
    this.terminal.close();
    for (const band of Object.values(this.bands)) band.close();
  }

  private readonly onEvent = (event: RunEvent): void => {
    this.isStale = true;
    if (event.type === 'run.ended') this.model.reset();
    if ((event.type === 'run.ended' && event.outcome !== 'stopped') || event.type === 'checklist.questioned')
      this.terminal.write('\x07');
  };

  private press(name: string, sequence: string): void {
    this.model.press(name, sequence);
    // Keys that arrive together share one frame.
    clearImmediate(this.soon);
    this.soon = setImmediate(() => this.draw(true));
  }

  private resize(): void {
    this.model.size = terminalSize();
    this.painter.forget();
    this.draw(true);
  }

  private tick(): void {
    const {
      liveOutputs: [live],
      alive,
    } = this.model.source;
    const output = `${alive} ${live?.file} ${live?.bytes} ${live?.pane.length} ${live && Date.now() - live.lastOutputAt < 200}`;
    const hasNews = this.isStale || output !== this.drawn.output;
    this.drawn.output = output;
    if (hasNews || Math.floor(Date.now() / 1000) !== this.drawn.second) this.draw(hasNews);
  }

  private draw(everything: boolean): void {
    const { model, bands } = this;
    const { columns } = model.size;
    const now = Date.now();
    this.drawn.second = Math.floor(now / 1000);
    this.isDrawing = true;
    bands.header.draw(<Header model={model} now={now} />, columns);
    bands.activity.draw(<Activity model={model} now={now} />, columns);
    if (everything) {
      this.isStale = false;
      bands.body.draw(<Body model={model} />, columns);
      bands.footer.draw(<Footer model={model} />, columns);
      bands.pulse.draw(<Pulse model={model} />, 2);
      this.terminal.setTitle(windowTitle(model));
    }
    this.isDrawing = false;
    this.paint();
  }

  private band(): Band {
    return new Band(() => this.isDrawing || this.paint());
  }

  private paint(): void {
    const { header, body, activity, footer, pulse } = this.bands;
    const rows = [...header.rows, ...body.rows, ...activity.rows, ...footer.rows].slice(0, this.model.size.rows);
    const row = HEADER_ROWS + body.rows.length;
    this.painter.paint(rows, { row, text: row < rows.length ? (pulse.rows[0] ?? '') : '' });
  }
}

const terminalSize = (): Size => ({
  columns: Math.max(12, process.stdout.columns || 80),
  rows: process.stdout.rows || 24,
});

function windowTitle({ source: { state }, host, screen }: Model): string {
  const { finished, total } = progressOf(state);
  const phase = state.ended?.outcome ?? (runWait(state) ? 'waiting' : state.pausedAt ? 'paused' : screen);
  return oneLine(`${finished}/${total} ${phase} · ${host.title} · agy-runner`, 120);
}
