import type { Flags } from '../project.ts';
import { controlLiveRun, say } from '../tell-run.ts';

export default async function resume(flags: Flags): Promise<number> {
  const { runId, state } = await controlLiveRun(flags, 'resume');
  return say(`Run ${runId} ${state.pauseRequested ? 'goes on' : 'was not paused'}.`);
}
