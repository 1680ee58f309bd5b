/** A plan that the runner has found by itself. */
export interface FoundPlan {
  path: string;
  /** From the workspace. */
  name: string;
  format: string;
  /** Null if the file has a fault, which running it will name. */
  progress: { finished: number; total: number } | null;
}

export const mayHaveOpenTasks = ({ progress }: FoundPlan): boolean =>
  progress === null || progress.finished < progress.total;
