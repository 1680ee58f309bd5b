import { Box } from 'ink';
import { type ReactElement, useState } from 'react';
import { oneLine } from '../../engine/text/clean.ts';
import { Footer, Frame, Line } from '../dashboard/components/Frame.tsx';
import { TextField } from '../dashboard/components/TextField.tsx';
import { paneOf, wrapped } from '../dashboard/content/content.ts';
import { FrameSink } from '../dashboard/frame-sink.tsx';
import { type Draft, EMPTY_DRAFT, editDraft } from '../dashboard/hooks/use-field.ts';
import { useScroll } from '../dashboard/hooks/use-scroll.ts';
import { type Key, type KeyReader, readKeys, useKeys } from '../dashboard/key-reader.ts';
import type { Hint } from '../dashboard/keys.ts';
import { layoutFor, type Size } from '../dashboard/layout.ts';
import { Painter } from '../dashboard/painter.ts';
import { Terminal } from '../dashboard/terminal.ts';
import { printable, spaceBetween, truncate } from '../text/fit.ts';
import { bold, cyan, dim, wantsColour, yellow } from '../text/style.ts';

/** A plan as the approval screen is given it. */
export interface PlanView {
  title: string;
  /** `path` is the file that the editor opens from this page. */
  pages: { name: string; path: string; lines: string[] }[];
  mayApprove: boolean;
  mayChange: boolean;
}

export type Decision =
  { kind: 'approve' } | { kind: 'quit' } | { kind: 'edit'; path: string } | { kind: 'change'; text: string };

const CHANGE_LABEL = 'What should change? Start with "checklist:" if it is only the tasks.';
const FIELD_HINTS: Hint[] = [
  { key: 'enter', meaning: 'send' },
  { key: 'esc', meaning: 'not now' },
];

interface Props {
  readonly view: PlanView;
  readonly alert: string | null;
  readonly size: Size;
  readonly keys: KeyReader;
  readonly onDecide: (decision: Decision) => void;
  readonly onSuspend: () => void;
}

/** The plan to read, a page for each of its documents, and the keys that decide on it. */
function Approval({ view, alert, size, keys, onDecide, onSuspend }: Props): ReactElement {
  const { pages, mayApprove, mayChange } = view;
  const [pageIndex, setPageIndex] = useState(0);
  const [isTyping, setTyping] = useState(false);
  const [draft, setDraft] = useState<Draft>(EMPTY_DRAFT);
  const { name = '', path = '', lines = [] } = pages[pageIndex] ?? {};
  const layout = layoutFor(size, { isDocument: true, isZoomed: false });
  const scroll = useScroll({ content: wrapped(paneOf(lines)), subject: name, layout, onHold: () => {} });

  function type(key: Key): void {
    const text = (draft.before + draft.after).trim();
    if (key.name === 'escape') setTyping(false);
    else if (key.name === 'return' && text !== '') onDecide({ kind: 'change', text });
    else setDraft(editDraft(draft, key));
  }
  const turnPage = (by: number): void => setPageIndex((pageIndex + by + pages.length) % pages.length);
  const always: Record<string, () => void> = {
    up: () => scroll.byRows(-1),
    down: () => scroll.byRows(1),
    pageup: () => scroll.byPages(-1),
    pagedown: () => scroll.byPages(1),
    tab: () => turnPage(1),
    'shift+tab': () => turnPage(-1),
    'ctrl+c': () => onDecide({ kind: 'quit' }),
    'ctrl+z': onSuspend,
  };
  const approve = (): void => (mayApprove ? onDecide({ kind: 'approve' }) : undefined);
  const whileReading: Record<string, () => void> = {
    a: approve,
    y: approve,
    c: () => setTyping(mayChange),
    e: () => onDecide({ kind: 'edit', path }),
    q: () => onDecide({ kind: 'quit' }),
    k: () => scroll.byRows(-1),
    j: () => scroll.byRows(1),
    space: () => scroll.byPages(1),
    g: () => scroll.to('start'),
    G: () => scroll.to('end'),
  };
  useKeys(keys, (key) => {
    const act = always[key.name] ?? (isTyping ? () => type(key) : whileReading[key.name]);
    act?.();
  });

  const width = size.columns - 2;
  const tabs = pages.map((page) => (page.name === name ? bold(cyan(`[${page.name}]`)) : dim(page.name)));
  const status = mayApprove ? 'Nothing runs until you approve the plan.' : 'The plan cannot run as it is.';
  return (
    <Box flexDirection="column">
      <Line>{` ${spaceBetween(`${bold(cyan('agy-runner'))}  ${printable(oneLine(view.title))}`, cyan('approval'), width)}`}</Line>
      <Line> </Line>
      <Frame
        title={tabs.join('  ')}
        caption={scroll.viewport.hasMoreBelow ? yellow('↓ more') : ''}
        rows={scroll.viewport.rows}
        width={layout.viewWidth}
        height={layout.height}
        side="alone"
      />
      {isTyping ? (
        <TextField label={CHANGE_LABEL} draft={draft} width={width} />
      ) : (
        <>
          <Line>{` ${truncate(bold(status), width)}`}</Line>
          <Line>{` ${truncate(yellow(printable(alert ?? '')), width)}`}</Line>
        </>
      )}
      <Footer hints={isTyping ? FIELD_HINTS : hintsFor(view)} width={width} />
    </Box>
  );
}

const hintsFor = ({ mayApprove, mayChange }: PlanView): Hint[] => [
  ...(mayApprove ? [{ key: 'a', meaning: 'approve' }] : []),
  ...(mayChange ? [{ key: 'c', meaning: 'ask for a change' }] : []),
  { key: 'e', meaning: 'edit' },
  { key: '↑↓', meaning: 'scroll', isMinor: true },
  { key: 'tab', meaning: 'document' },
  { key: 'q', meaning: 'later' },
];

/** Shows the plan on the whole screen until the operator decides, or `signal` is aborted. The terminal is then free again. */
export function readAndDecide(view: PlanView, alert: string | null, signal: AbortSignal): Promise<Decision> {
  if (signal.aborted) return Promise.resolve({ kind: 'quit' });
  let close = (): void => {};
  const decision = new Promise<Decision>((decide) => {
    const terminal = new Terminal(() => {
      painter.forget();
      ink.rerender(element());
    });
    const painter = new Painter(terminal.write, wantsColour(process.stdout));
    const frames = new FrameSink(terminal, painter);
    const keys = readKeys(process.stdin);
    const element = (): ReactElement => (
      <Approval
        view={view}
        alert={alert}
        size={terminal.size}
        keys={keys}
        onDecide={decide}
        onSuspend={terminal.suspend}
      />
    );
    const quit = (): void => decide({ kind: 'quit' });
    signal.addEventListener('abort', quit);
    terminal.open();
    terminal.setTitle('approve the plan · agy-runner');
    const ink = frames.mount(element());
    close = () => {
      signal.removeEventListener('abort', quit);
      terminal.close();
      ink.unmount();
      frames.close();
    };
  });
  return decision.finally(() => close());
}
