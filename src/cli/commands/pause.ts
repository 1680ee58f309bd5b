import type { Flags } from '../project.ts';
import { controlLiveRun, say } from '../tell-run.ts';

export default async function pause(flags: Flags): Promise<number> {
  const { runId, state } = await controlLiveRun(flags, 'pause');
  const what = state.pausedAt === null ? 'will pause before its next session' : 'is paused';
  return say(`Run ${runId} ${what}. "agy-runner resume" lets it go on.`);
}
