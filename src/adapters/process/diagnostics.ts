type Level = 'debug' | 'info' | 'warn' | 'error';
export type DiagnosticLogger = Record<Level, (fields: object, message: string) => void>;

let target: DiagnosticLogger | null = null;

/**
 * What explains a bad night: spawns, git commands, screen states and kills. Lines are dropped until a launch names a
 * target, so the short commands and the watchdog never load pino.
 */
export const diagnostics: DiagnosticLogger = {
  debug: (fields, message) => target?.debug(fields, message),
  info: (fields, message) => target?.info(fields, message),
  warn: (fields, message) => target?.warn(fields, message),
  error: (fields, message) => target?.error(fields, message),
};

export function sendDiagnosticsTo(logger: DiagnosticLogger | null): void {
  target = logger;
}
