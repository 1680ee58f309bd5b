import { activeTasks, allActivities, runWait } from '../../engine/log/queries.ts';
import type { AttemptRecord, TaskRecord } from '../../engine/log/state.ts';
import type { Preview } from '../../engine/run/preview.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { listSome } from '../../engine/text/format.ts';
import type { LiveOutput } from '../../live-output.ts';
import type { RunSource } from '../source.ts';
import { contentOf } from './content.ts';
import { applicable } from './keys.ts';
import { type Layout, layoutFor, type Size } from './layout.ts';
import { moved, type Position, START, type Window, windowOf } from './scroll.ts';
import { RUN_VIEWS, type RunView, Views } from './views.ts';

export type Choice = 'start' | 'retry' | 'accept' | 'quit';
export type Tab = RunView | 'Overview' | 'Report';

export interface Host {
  /** The project and the checklist, for the header. */
  title: string;
  /** Said beside the agent's name, such as "simulated". */
  agentNote?: string;
  choose(choice: Choice): void;
  /** Stops the run; if it is already stopping, without a grace period. */
  interrupt(): void;
  suspend(): void;
}

/** What the operator is looking at, and what the keys do to it. The components only read it. */
export class Model {
  views: Views;
  zoomed = false;
  helping = false;
  stopping = false;
  /** Null while the selection follows the live task, its last attempt, and the natural end of the view. */
  private selection: number | null = null;
  private attemptChoice: number | null = null;
  private position: Position | 'end' | null = null;
  private chosenTab: Tab | null = null;
  private pending: { text: string; yes(): void } | null = null;
  private keyboard: LiveOutput['keyboard'];

  constructor(
    public source: RunSource,
    public preview: Preview | null,
    readonly host: Host,
    public size: Size,
  ) {
    this.views = new Views(source);
  }

  show(source: RunSource): void {
    Object.assign(this, { source, preview: null, views: new Views(source), stopping: false });
    this.reset();
  }

  /** For when the screen changes under the operator, as at a halt. */
  reset(): void {
    Object.assign(this, { chosenTab: null, pending: null, helping: false });
    this.follow();
  }

  get screen(): 'preview' | 'running' | 'halt' | 'summary' {
    const { ended } = this.source.state;
    return this.preview ? 'preview' : !ended ? 'running' : ended.halt ? 'halt' : 'summary';
  }

  get canControl(): boolean {
    return this.source.send !== undefined;
  }

  get isBusy(): boolean {
    return this.source.state.pausedAt === null && runWait(this.source.state) === null;
  }

  get tabs(): readonly Tab[] {
    return this.preview ? ['Overview', 'Prompt'] : this.screen === 'running' ? RUN_VIEWS : ['Report', ...RUN_VIEWS];
  }

  get tab(): Tab {
    if (this.chosenTab && this.tabs.includes(this.chosenTab)) return this.chosenTab;
    // Until a view is chosen, the pane shows whatever is running.
    const isChecking =
      this.screen === 'running' &&
      this.selection === null &&
      allActivities(this.source.state).some(({ check }) => check?.running);
    return isChecking ? 'Checks' : (this.tabs[0] ?? 'Output');
  }

  get isReport(): boolean {
    return this.helping || this.tab === 'Report';
  }

  get layout(): Layout {
    return layoutFor(this.size, this.isReport, this.zoomed);
  }

  get isFollowing(): boolean {
    return (
      this.screen !== 'running' ||
      (this.selection === null && this.attemptChoice === null && (this.position ?? 'end') === 'end')
    );
  }

  /** The task that is running, or that would run next. */
  get liveIndex(): number {
    const { listing } = this.source.state;
    const [current] = activeTasks(this.source.state);
    const nextLine = this.preview?.data.next?.line;
    const index = listing.findIndex(({ key, line, status, optional }) =>
      this.preview
        ? line === nextLine
        : current
          ? key === current.key
          : !optional && status !== 'done' && status !== 'skipped',
    );
    return index === -1 ? listing.length - 1 : index;
  }

  get selected(): number {
    return Math.min(this.selection ?? this.liveIndex, this.source.state.listing.length - 1);
  }

  get task(): TaskRecord | undefined {
    const { listing, tasks } = this.source.state;
    return tasks.get(listing[this.selected]?.key ?? '');
  }

  get attempt(): AttemptRecord | undefined {
    return this.task?.attempts.at(this.attemptChoice ?? -1);
  }

  get question(): string | null {
    const edits =
      this.canControl && this.screen === 'running' ? this.source.state.checklistQuestion?.questions : undefined;
    return this.pending?.text ?? (edits ? `The checklist was edited: ${oneLine(listSome(edits, 3), 400)}.` : null);
  }

  get asksAboutEdits(): boolean {
    return this.pending === null && this.question !== null;
  }

  /** The session may end while the operator has its keyboard. */
  get isTyping(): boolean {
    return this.keyboard !== undefined && this.keyboard === this.source.liveOutputs[0]?.keyboard;
  }

  window(): Window {
    const { viewWidth, rows } = this.layout;
    const content = contentOf(this);
    return windowOf(content, this.position ?? (content.fromEnd ? 'end' : START), viewWidth, rows);
  }

  /** `sequence` is what the terminal sent, for passing on to the agent. */
  press(key: string, sequence = key): void {
    if (this.isTyping) {
      if (sequence !== '\x1d') this.keyboard?.type(sequence);
      else {
        this.keyboard?.hold(false);
        this.keyboard = undefined;
      }
      return;
    }
    const binding = applicable(this).find(({ keys }) => keys.includes(key));
    const scrolls = /^(up|down|j|k|page.*|ctrl.*)$/.test(key);
    if (this.helping && !scrolls) this.toggle('helping');
    else if (this.pending && !/^(y|n|ctrl.*)$/.test(key)) this.pending = null;
    else binding?.act(this, key);
  }

  choose(choice: Choice): void {
    this.host.choose(choice);
  }

  interrupt(): void {
    this.pending = null;
    this.stopping = this.screen === 'running' && this.canControl;
    if (this.stopping) this.host.interrupt();
    else this.choose('quit');
  }

  confirm(text: string, yes: () => void): void {
    this.pending = { text, yes };
  }

  /** Null puts the question off. */
  answer(yes: boolean | null): void {
    const { pending } = this;
    this.pending = null;
    if (pending && yes) pending.yes();
    if (!pending && yes !== null)
      this.source.send?.({
        type: yes ? 'acceptEdits' : 'restoreChecklist',
        questions: this.source.state.checklistQuestion?.questions ?? [],
      });
  }

  select(by: number): void {
    const selection = Math.max(0, Math.min(this.selected + by, this.source.state.listing.length - 1));
    Object.assign(this, { selection, attemptChoice: null, position: null });
    if (this.preview) this.chosenTab = 'Prompt';
  }

  selectAttempt(by: number): void {
    const last = (this.task?.attempts.length ?? 0) - 1;
    const choice = Math.max(0, (this.attemptChoice ?? last) + by);
    Object.assign(this, { selection: this.selected, attemptChoice: choice >= last ? null : choice, position: null });
  }

  follow(): void {
    Object.assign(this, { selection: null, attemptChoice: null, position: null });
  }

  scrollBy(rows: number): void {
    this.position = moved(contentOf(this), this.window().top, rows, this.layout.viewWidth);
    if (!this.window().moreBelow) this.position = 'end';
    // Reading back must not be cut short by the next task starting.
    else if (this.screen === 'running' && !this.helping)
      Object.assign(this, { selection: this.selected, chosenTab: this.tab });
  }

  scrollTo(edge: 'start' | 'end'): void {
    this.position = edge === 'start' ? START : 'end';
  }

  stepTab(by: number): void {
    this.chosenTab = this.tabs.at((this.tabs.indexOf(this.tab) + by) % this.tabs.length) ?? null;
    this.position = null;
  }

  showView(index: number): void {
    this.chosenTab = (this.preview ? this.tabs : RUN_VIEWS)[index] ?? this.chosenTab;
    this.position = null;
  }

  toggle(what: 'zoomed' | 'helping'): void {
    this[what] = !this[what];
    this.position = null;
  }

  startTyping(): void {
    this.follow();
    this.chosenTab = 'Output';
    this.keyboard = this.source.liveOutputs[0]?.keyboard;
    this.keyboard?.hold(true);
  }
}
