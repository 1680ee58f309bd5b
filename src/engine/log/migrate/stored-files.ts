// What is stored beside the log. A file is upgraded only in memory, each time that it is read.
import { isMapping } from '../../text/data.ts';
import type { Worktree } from '../events.ts';

/** The content of a baseline's file, in the current format. */
export function upgradeBaselineFile(content: Record<string, unknown>): Record<string, unknown> {
  const renamed = 'owed' in content ? { expectedFailures: content.owed, excludedTestFiles: content.setAside } : {};
  // Format 1 did not say which settings chose the checks. No digest is empty, so they are measured again.
  return { chosenBy: '', unlintedTestFiles: {}, ...content, ...renamed };
}

/** The content of a runner's file in `locks/`. Format 1 claimed everything, and noted fewer things for the watchdog. */
export function upgradeOwnerFile({ crashNote, ...rest }: { crashNote?: object | null }): object {
  return { claims: null, watchdog: null, ...rest, crashNote: crashNote ? { workspaces: [], ...crashNote } : null };
}

/** The content of a settings file. Formats 1 and 2 took `gates.secrets: block`, which said what holds anyway. */
export function upgradeSettingsFile(content: unknown): unknown {
  if (!isMapping(content) || !isMapping(content.gates)) return content;
  const { secrets, ...gates } = content.gates;
  return secrets === 'block' ? { ...content, gates } : content;
}

/** Format 1 borrowed the user's objects through this file in the snapshots' folder. It goes once they are linked. */
export const BORROWED_OBJECTS_FILE = 'objects/info/alternates';

/** Beside a run's own branch, formats 1 and 2 may have left this one, for the user to merge by hand. */
export const untickedBranch = ({ branch }: Worktree): string => `${branch}-unticked`;
