import type { Settings } from '../config/schema.ts';
import type { Baseline } from './checks.ts';
import { digestOfChoice } from './checks.ts';

/** The flags that choose checks in place of the settings. */
export interface CheckFlags {
  test?: string[];
  buildValidation?: boolean;
}

export function applyCheckFlags({ build }: Settings, flags: CheckFlags): void {
  if (flags.test) {
    build.enabled = true;
    build.runTests = true;
    build.commands = flags.test.map((command) => ({ name: 'test', command }));
  }
  if (flags.buildValidation === false) build.enabled = false;
}

/** The flags under which these settings give the checks of `baseline`. None if the settings have changed since. */
export function checkFlagsOf(baseline: Baseline, settings: Settings): CheckFlags {
  const test = baseline.checks.filter(({ stage }) => stage === 'test').map(({ command }) => command);
  const fits = (flags: CheckFlags): boolean => {
    const chosen = { ...settings, build: { ...settings.build } };
    applyCheckFlags(chosen, flags);
    return digestOfChoice(chosen) === baseline.chosenBy;
  };
  return [{}, { test }, { buildValidation: false }].find(fits) ?? {};
}
