import type { FoundPlan } from '../../engine/checklist/found-plan.ts';

export const describeFoundPlan = ({ format, progress }: FoundPlan): string =>
  progress ? `${format}, ${progress.finished} of ${progress.total} done` : format;
