import { untilRunnerHasGone } from '../../adapters/store/live-run.ts';
import { howToResume } from '../../ui/text/outcome.ts';
import type { Flags } from '../project.ts';
import { controlLiveRun, say } from '../tell-run.ts';

export default async function stop(flags: Flags): Promise<number> {
  const { project, runId, state } = await controlLiveRun(flags, 'stop');
  await untilRunnerHasGone(project.stateFolder, runId);
  return say(`Run ${runId} has stopped. ${howToResume(state)}`);
}
