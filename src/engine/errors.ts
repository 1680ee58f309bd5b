/** Something the user can put right. The message names the cause and the remedy, and is shown without a stack. */
export class UserError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | null)?.code;
