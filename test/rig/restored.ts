import { expect } from 'vitest';

/** The dashboard has given the terminal back as it found it. */
export function expectRestored(terminal) {
  const { wraparoundMode, bracketedPasteMode } = terminal.screen.modes;
  const cursorShown = terminal.raw.lastIndexOf('\x1b[?25h') > terminal.raw.lastIndexOf('\x1b[?25l');
  expect(terminal.isAlternate).toBe(false);
  expect(wraparoundMode).toBe(true);
  expect(bracketedPasteMode).toBe(false);
  expect(cursorShown).toBe(true);
}
