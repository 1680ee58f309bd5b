import type { FoundPlan } from '../../engine/manage/find-plans.ts';

export const describeFoundPlan = ({ format, progress }: FoundPlan): string =>
  progress ? `${format}, ${progress.finished} of ${progress.total} done` : format;
