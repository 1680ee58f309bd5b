/** Something the user can put right. The message names the cause and the remedy, and is shown without a stack. */
export class UserError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | null)?.code;

/** Git failed. That it is not installed or had to be ended is a `UserError`, so that nobody takes it for an answer. */
export class GitError extends Error {
  constructor(
    command: string,
    readonly exitCode: number,
    /** What it wrote to stderr. */
    readonly printed: string,
  ) {
    super(`git ${command} failed: ${printed || `exit code ${exitCode}`}`);
  }
}

/** Whether an error, or what a program printed, says so. Node gives a code, and other programs only words. */
export const isDiskFull = (error: unknown): boolean =>
  ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '') ||
  /No space left|disk quota exceeded|out of diskspace|disk is full|not enough space on the disk/i.test(
    messageOf(error),
  );

/** The disk that holds `folder` is full, so no task is to blame for what has failed. */
export class DiskFullError extends Error {
  constructor(readonly folder: string) {
    super(`The disk is full: it has no room left for ${folder}.`);
  }
}
