import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LAST_LOOK_FILE } from '../../engine/log/file-names.ts';
import type { LastLook } from '../../engine/log/last-look.ts';
import { lastLookSchema } from '../../engine/log/last-look.ts';
import type { RunState } from '../../engine/log/state.ts';
import { parseJson } from '../process/lines.ts';
import { readIfThere } from './text-file.ts';

/** Null if nobody has looked yet. */
export const readLastLook = (runFolder: string): LastLook | null =>
  lastLookSchema.safeParse(parseJson(readIfThere(join(runFolder, LAST_LOOK_FILE)) ?? '')).data ?? null;

/** Somebody who has pressed no key for this long may have gone to bed, or lost their connection. */
const PRESENCE_MS = 120_000;

interface ShownRun {
  folder: string;
  state: RunState;
}

/** Notes how far the person at one dashboard has seen a run, as they go, since a dashboard may be killed. */
export class LookKeeper {
  private saved = '';

  /** `lastKeyAt` is 0 for a dashboard that opens with a recap, which may not have been read until a key is pressed. */
  constructor(private lastKeyAt: number) {}

  noteKey(run: ShownRun | null): void {
    this.lastKeyAt = Date.now();
    if (run) this.noteShown(run);
  }

  noteShown({ folder, state }: ShownRun): void {
    const { eventCount, tasksCompleted, waitedMs } = state;
    const at = Date.now();
    // Until its first session a run may yet be refused, and its folder removed.
    if (state.tasks.size + state.own.sessions.length === 0) return;
    if (this.saved === `${folder} ${eventCount}` || at - this.lastKeyAt > PRESENCE_MS) return;
    this.saved = `${folder} ${eventCount}`;
    const look: LastLook = { at, eventCount, tasksCompleted, waitedMs };
    try {
      writeFileSync(join(folder, LAST_LOOK_FILE), JSON.stringify(look), { mode: 0o600 });
    } catch {
      // The next dashboard then tells of more than it need.
    }
  }
}
