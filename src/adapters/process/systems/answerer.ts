import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { oneLine } from '../../../engine/text/clean.ts';
import { afterRunning } from '../deadline.ts';
import { LineSplitter } from '../lines.ts';

const TIMEOUT_MS = 30_000;
const MAX_QUOTE_CHARACTERS = 300;
/** Any other line is noise, such as a banner or a warning. */
const ANSWER = /^\uFEFF?(done|failed):(.*)$/;

/** Sends a request of one line. Resolves to the answer, and rejects with words for why there is none. */
export type Ask = (request: string) => Promise<string>;

interface Question {
  resolve(answer: string): void;
  reject(error: Error): void;
}

/**
 * For a tool that is too slow to start for every request. It is started at the first one, and again only if it has
 * died. It must answer each line of its stdin in turn, with `done:` or `failed:` and a text, and end when its stdin
 * closes. So it ends with this process, however that ends.
 */
export function answererOf(argv: string[], timeoutMs = TIMEOUT_MS): Ask {
  let running: Answerer | null = null;
  return async (request) => {
    if (running === null || running.hasEnded) running = new Answerer(argv, timeoutMs);
    return running.ask(request);
  };
}

class Answerer {
  hasEnded = false;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly program: string;
  private readonly waiting: Question[] = [];
  private complaint = '';

  constructor(
    [program = '', ...args]: string[],
    private readonly timeoutMs: number,
  ) {
    this.program = program;
    // Windows looks for a program in the working folder first, and cannot delete that folder while it is in use.
    this.child = spawn(program, args, { cwd: dirname(process.execPath), windowsHide: true });
    const { stdin, stdout, stderr } = this.child;
    const lines = new LineSplitter(Number.POSITIVE_INFINITY, (line) => this.take(line));
    stdout.setEncoding('utf8').on('data', (text: string) => lines.push(text));
    stderr.setEncoding('utf8').on('data', (text: string) => {
      this.complaint ||= oneLine(text, MAX_QUOTE_CHARACTERS);
    });
    // The close tells of it.
    stdin.on('error', () => {});
    this.child.on('error', ({ message }) => this.end(`cannot be started (${message})`));
    this.child.on('close', (code) => this.end(`ended without an answer (${this.complaint || `exit code ${code}`})`));
    // Only the deadline of an open question keeps this process alive.
    for (const handle of [this.child, ...([stdin, stdout, stderr] as Socket[])]) handle.unref();
  }

  ask(request: string): Promise<string> {
    const cancelDeadline = afterRunning(this.timeoutMs, () => this.end('did not answer in time'));
    const answer = new Promise<string>((resolve, reject) => this.waiting.push({ resolve, reject }));
    this.child.stdin.write(`${request}\n`);
    return answer.finally(cancelDeadline);
  }

  private take(line: string): void {
    const [, outcome, text = ''] = ANSWER.exec(line) ?? [];
    if (outcome === 'done') this.waiting.shift()?.resolve(text);
    if (outcome === 'failed')
      this.waiting.shift()?.reject(new Error(`${this.program} said: ${oneLine(text, MAX_QUOTE_CHARACTERS)}`));
  }

  /** A late answer would be taken for that of the next question, so the tool is not used again. */
  private end(problem: string): void {
    this.hasEnded = true;
    if (this.child.pid !== undefined) this.child.kill('SIGKILL');
    for (const { reject } of this.waiting.splice(0)) reject(new Error(`${this.program} ${problem}`));
  }
}
