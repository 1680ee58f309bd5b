import type { Instance } from 'ink';
import type { ReactElement } from 'react';
import { messageOf } from '../../engine/errors.ts';
import type { Command } from '../../engine/log/commands.ts';
import type { RunEvent } from '../../engine/log/events.ts';
import { COMMENTS_FILE } from '../../engine/log/file-names.ts';
import type { DiffComment } from '../../engine/manage/comments.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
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
  preview: Preview | null;
  title: string;
  agentNote?: string;
  /** This terminal starts the run. */
  isStarter: boolean;
  /** Says what has happened since the person last looked, until their first key. */
  recap: ((source: RunSource) => string | null) | null;
  readComments(runFolder: string): DiffComment[];
  onSend(command: Command): void;
  /** The screen shows the choice as being carried out, until `show` or `settle`. `quit` comes again for each Ctrl+C. */
  onChoose(choice: Choice): void;
  onComment(comment: DiffComment): void;
  onKey(): void;
}

/** Another dashboard may add to the comments, or send them. */
const REREAD_COMMENTS_MS = 1000;

/** Mounts the dashboard on the real terminal, and tells the command what the operator does. */
export class FullScreen {
  private readonly terminal = new Terminal(() => this.redraw());
  private readonly painter = new Painter(this.terminal.write, wantsColour(process.stdout));
  private readonly keys = readKeys(process.stdin);
  private readonly frames = new FrameSink(this.terminal, this.painter);
  private readonly commentsTimer = setInterval(() => this.refreshComments(), REREAD_COMMENTS_MS);
  private readonly ink: Instance;
  private source: RunSource;
  private preview: Preview | null;
  private recap: FullScreenOptions['recap'];
  private alert: string | null = null;
  private choice: Choice | null = null;
  private comments: DiffComment[] = [];
  private commentsStamp = '';
  private isCommenting = false;
  private hasSentComments = false;
  private isLeaving = false;
  private stopListening: () => void;

  constructor(private readonly options: FullScreenOptions) {
    this.source = options.source;
    this.preview = options.preview;
    this.recap = options.recap;
    this.stopListening = this.source.subscribe((event) => this.ringFor(event));
    this.terminal.open();
    this.keys.on('key', this.onKey);
    this.ink = this.frames.mount(this.element());
    this.refreshComments();
  }

  /** Whether the person has comments in hand, or waits to see what came of them. */
  get isReviewing(): boolean {
    return this.isCommenting || this.hasSentComments;
  }

  /** Goes over to a run that a runner has taken up, as soon as its launch has something to show. */
  show(source: RunSource): void {
    let hasSwitched = false;
    const switchIfReady = (): void => {
      if (hasSwitched || (asShown(source.state).listing.length === 0 && source.state.ended === null)) return;
      hasSwitched = true;
      this.source = source;
      this.preview = null;
      if (this.choice !== 'quit') this.choice = null;
      this.render();
    };
    this.stopListening();
    const stops = [source.onChange(switchIfReady), source.subscribe((event) => this.ringFor(event))];
    this.stopListening = () => {
      for (const stop of stops) stop();
    };
    // An end that it has now is that of an earlier launch.
    if (!source.state.ended) switchIfReady();
  }

  /** Says how a choice has turned out that led to no new launch, or why something could not be done. */
  settle(message: string): void {
    if (this.choice !== 'quit') this.choice = null;
    this.alert = oneLine(message, 1000);
    this.refreshComments();
    this.render();
  }

  /** Offers no more choices, because the screen will close once the runner has tidied up. */
  showLeaving(): void {
    this.isLeaving = true;
    this.render();
  }

  /** For `q` and Ctrl+C, and for a signal. It overrides any earlier choice. */
  readonly quit = (): void => this.choose('quit');

  close(): void {
    clearInterval(this.commentsTimer);
    this.keys.off('key', this.onKey);
    this.stopListening();
    this.terminal.close();
    this.ink.unmount();
    this.frames.close();
  }

  private readonly choose = (choice: Choice): void => {
    this.choice = choice;
    this.hasSentComments ||= choice === 'revise';
    this.render();
    this.options.onChoose(choice);
  };

  private readonly onKey = (): void => {
    const hadMessage = (this.recap ?? this.alert) !== null;
    this.recap = null;
    this.alert = null;
    if (hadMessage) this.render();
    this.options.onKey();
  };

  private refreshComments(): void {
    const { folder, stamp } = this.source;
    const now = folder && `${folder} ${stamp(COMMENTS_FILE)}`;
    if (now === this.commentsStamp) return;
    this.commentsStamp = now;
    try {
      this.comments = this.options.readComments(folder);
    } catch (error) {
      this.alert = messageOf(error);
    }
    this.render();
  }

  private render(): void {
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
    this.render();
  }

  private element(): ReactElement {
    return (
      <Dashboard
        source={this.source}
        preview={this.preview}
        title={this.options.title}
        agentNote={this.options.agentNote}
        isStarter={this.options.isStarter}
        recap={this.recap}
        alert={this.alert}
        comments={this.comments}
        hasSentComments={this.hasSentComments}
        choice={this.isLeaving ? 'background' : this.choice}
        size={this.terminal.size}
        keys={this.keys}
        onSend={this.options.onSend}
        onChoose={this.choose}
        onComment={(comment) => {
          this.options.onComment(comment);
          this.refreshComments();
        }}
        onCommenting={(isCommenting) => {
          this.isCommenting = isCommenting;
        }}
        onQuit={this.quit}
        onSuspend={this.terminal.suspend}
        onWindowTitle={this.terminal.setTitle}
      />
    );
  }
}
