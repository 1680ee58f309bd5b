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
  /** The tab, or the help that covers it. */
  shown: Tab | 'Help';
  /** The help and the report are about no single task. */
  isDocument: boolean;
  isZoomed: boolean;
  open(tab: Tab): void;
  /** Counts from 1, and leaves out the report, so that a digit means the same during a run and after it. */
  openNumber(number: number): void;
  moveTab(by: number): void;
  /** Stays on this tab when the run moves on. */
  pin(): void;
  toggleZoom(): void;
  toggleHelp(): void;
}

/** Until a tab is chosen, the first is shown, or Checks while `isChecking`. */
export function useView(kind: ScreenKind, isChecking: boolean): View {
  const [chosenTab, setChosenTab] = useState<Tab | null>(null);
  const [isZoomed, setZoomed] = useState(false);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const tabs = TABS[kind];
  const tab = chosenTab ?? (isChecking ? 'Checks' : tabs[0]);

  return {
    tabs,
    shown: isHelpOpen ? 'Help' : tab,
    isDocument: isHelpOpen || tab === 'Report',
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
