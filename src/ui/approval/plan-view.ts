/** A plan as the approval screen is given it. */
export interface PlanView {
  title: string;
  /** `path` is the file that the editor opens from this page. */
  pages: { name: string; path: string; lines: string[] }[];
  mayApprove: boolean;
  mayChange: boolean;
}

export type Decision =
  { kind: 'approve' } | { kind: 'quit' } | { kind: 'edit'; path: string } | { kind: 'change'; text: string };
