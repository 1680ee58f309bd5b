import { planStore } from '../adapters/store/plan-records.ts';
import { disk } from '../adapters/store/project.ts';
import { runsOfChecklist } from '../adapters/store/run-choice.ts';
import { readRun } from '../adapters/store/runs.ts';

/** The ports that need no run, for the commands to hand to the engine. */
export const adapters = { disk, runs: { runsOfChecklist, readRun }, plans: planStore };
