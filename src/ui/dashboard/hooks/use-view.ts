import { useState } from 'react';
import type { ScreenKind } from '../screen.ts';

const RUN_TABS = ['Output', 'Checks', 'Diff', 'Prompt', 'Log'] as const;

type Tab = (typeof RUN_TABS)[number] | 'Overview' | 'Report';

const TABS: Record<ScreenKind, readonly [Tab, ...Tab[]]> = {
  preview: ['Overview', 'Prompt'],
  running: RUN_TABS,
  halt: ['Report', ...RUN_TABS],
  summary: ['Report', ...RUN_TABS],
};

/** What the right-hand pane is set to. */
export interface View {
  tabs: readonly Tab[];
  /** The tab, or what covers it. */
  shown: Tab | 'Help' | 'Question';
  /** The tab, even if something covers it. */
  tab: Tab;
  /** The help, a question and the report are read with no task list beside them. */
  isDocument: boolean;
  isZoomed: boolean;
  /** With null, it follows what is going on again. */
  open(tab: Tab | null): void;
  /** Counts from 1, and leaves out the report, so that a digit means the same during a run and after it. */
  openNumber(number: number): void;
  moveTab(by: number): void;
  /** Stays on this tab when the run moves on. */
  pin(): void;
  toggleZoom(): void;
  toggleHelp(): void;
}

interface Goings {
  /** The run writes its plan, so it has no checks and no diff. */
  isPlanning: boolean;
  isChecking: boolean;
  /** The run waits for an answer. */
  isAwaiting: boolean;
  isAnswering: boolean;
  /** Comments were sent from here, so the end of the run is the end of their round. */
  hasSentComments: boolean;
}

/** Until a tab is chosen, the view follows what is going on. */
export function useView(kind: ScreenKind, goings: Goings): View {
  const { isPlanning, isChecking, isAwaiting, isAnswering, hasSentComments } = goings;
  const [chosenTab, setChosenTab] = useState<Tab | null>(hasSentComments && kind === 'summary' ? 'Diff' : null);
  const [isZoomed, setZoomed] = useState(false);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const tabs = TABS[kind].filter((each) => !isPlanning || (each !== 'Checks' && each !== 'Diff'));
  const tab = chosenTab ?? (isChecking ? 'Checks' : TABS[kind][0]);
  const showsQuestion = isAnswering || (isAwaiting && chosenTab === null);
  const help = isHelpOpen && !isAnswering ? 'Help' : null;
  const cover = help ?? (showsQuestion ? 'Question' : null);

  return {
    tabs,
    tab,
    shown: cover ?? tab,
    isDocument: cover !== null || tab === 'Report',
    isZoomed,
    open: setChosenTab,
    openNumber(number) {
      const numbered = tabs.filter((each) => each !== 'Report');
      setChosenTab(numbered[number - 1] ?? chosenTab);
    },
    moveTab: (by) => setChosenTab(tabs.at((tabs.indexOf(tab) + by) % tabs.length) ?? tab),
    pin: () => setChosenTab(tab),
    toggleZoom: () => setZoomed(!isZoomed),
    toggleHelp: () => setHelpOpen(!isHelpOpen),
  };
}
