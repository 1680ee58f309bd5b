/** All that differs between Linux, macOS and Windows about processes and shells. */
export interface Platform {
  /** Living processes; with `pid`, only that one. Rejects if it cannot tell, so an empty list always means none. */
  processes(pid?: number): Promise<ProcessInfo[]>;
  /** What the listing comes from, for a message. */
  lister: string;
  /** Whether a process has this file open, although it may have been deleted. False where that cannot be seen. */
  holdsOpen(pid: number, path: string): Promise<boolean>;
  /** Start times can be compared only within one boot. */
  bootId(): string;
  /** Asks politely, freezes, or kills. A process that is already gone is no error. */
  signal(pids: number[], how: SignalKind): Promise<void>;
  /** Runs a user's shell command with stderr joined to stdout. */
  shell(command: string): CommandLine;
  /** Runs a program with stderr joined to stdout where that is possible, and no shell reading its arguments. */
  joined(argv: string[]): CommandLine;
  /** Idles until its stdin closes without a line, and then runs `argv`. */
  sentinel(argv: string[]): string[];
  keepAwake: KeepAwake;
  /** What a PTY must be given to start this program. */
  inPty(argv: string[]): CommandLine;
  /** Whether a prompt can go whole into an argument of this program. */
  fitsInArgument(program: string, text: string): boolean;
  /** Variables for every child, which the shims may need. */
  environment: Record<string, string>;
  /** Files that make `argv` answer to `name` on the PATH. The last is the one that the system itself starts. */
  shims(name: string, argv: NodeCommand): Record<string, string>;
}

/** A program that keeps the machine from sleeping until its stdin closes, or a request that holds until it is taken back. */
type KeepAwake = { kind: 'program'; argv: string[] } | { kind: 'request'; set(staysAwake: boolean): Promise<void> };

export type NodeCommand = [node: string, script: string, ...args: string[]];

export type SignalKind = 'terminate' | 'freeze' | 'kill';

export interface CommandLine {
  /** The program and its arguments. */
  argv: string[];
  /** Windows only: the arguments are a command line, already quoted. */
  verbatim?: boolean;
}

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The session on Linux, the process group on macOS. Windows has neither. */
  group: number | null;
  /** With `pid`, this names one process for good. Later processes have greater values. */
  started: number;
  /** `NAME=value` entries, as far as the system shows them. */
  environment(): string[];
}

export class ProcessListingError extends Error {
  constructor(reason: string) {
    super(`The running processes could not be listed: ${reason}`);
  }
}

/** A listing of all processes holds at least the one that asked for it. */
export function assertListed(table: ProcessInfo[], onlyPid: number | undefined): ProcessInfo[] {
  if (onlyPid === undefined && table.length === 0) throw new ProcessListingError('the list is empty');
  return table;
}
