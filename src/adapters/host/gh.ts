import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import which from 'which';
import type * as z from 'zod';
import { UserError } from '../../engine/errors.ts';
import { GitHubUnavailable } from '../../engine/pr/ports.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { formatClock } from '../../engine/text/format.ts';
import { usersEnvironment } from '../git/git.ts';
import { afterRunning } from '../process/deadline.ts';
import { spawnOnPipes } from '../process/spawn.ts';

// Running the GitHub CLI, and reading its answers.

const MAX_RUNNING_MS = 120_000;
/** GitHub asks for this much when it names no time. */
const USUAL_LIMIT_MS = 60_000;
const ALLOW_ESCAPES = '--allow-escape-sequences';

export function findGh(): string {
  const path = which.sync('gh', { nothrow: true });
  if (path === null) throw new UserError('This needs the GitHub CLI, gh, which is not on the PATH.');
  return path;
}

export async function runGh(
  folder: string,
  args: string[],
  input = '',
): Promise<{ code: number | null; stdout: string; problem: string }> {
  const plain = { GH_PROMPT_DISABLED: '1', GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined };
  const child = spawnOnPipes({ argv: [findGh(), ...args], cwd: folder, env: { ...usersEnvironment(), ...plain } });
  const cancel = afterRunning(MAX_RUNNING_MS, () => child.kill('SIGKILL'));
  child.stdin.end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]).finally(cancel);
  return { code, stdout, problem: oneLine(stderr || stdout) || 'it gave no reason' };
}

export function readJson<Schema extends z.ZodType>(schema: Schema, json: string, what: string): z.infer<Schema> {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new UserError(`The answer of gh about ${what} cannot be read: ${oneLine(json, 200)}`);
  }
}

/** GitHub has answered, and will not do it. */
export class GitHubRefusal extends UserError {}

/** One request to the API of `host`. With a `body` it is a POST, which is never sent twice. */
export async function askGitHub(folder: string, host: string, path: string, body?: object): Promise<string> {
  const sending = body ? ['--method', 'POST', '--input', '-'] : [];
  const args = ['api', '--hostname', host, '--include', ...sending, path];
  let result = await runGh(folder, args, body && JSON.stringify(body));
  // A newer gh holds back a log with colours in it unless it gets this flag, which an older one does not know.
  if (!body && result.problem.includes(ALLOW_ESCAPES) && result.code !== 0)
    result = await runGh(folder, [...args, ALLOW_ESCAPES]);
  const { code, stdout, problem } = result;
  const [, head = '', answer = ''] = /^(HTTP.*?)\r?\n\r?\n(.*)$/s.exec(stdout) ?? [];
  if (code === 0) return answer;

  const status = Number(/^\S+ (\d+)/.exec(head)?.[1]);
  if (status === 429 || ([200, 403].includes(status) && /rate.limit/i.test(answer))) {
    const until = endOfRateLimit(head);
    throw new GitHubUnavailable(`GitHub's rate limit is reached until ${formatClock(until, Date.now())}.`, until);
  }
  if (status === 401) throw new UserError('gh is no longer signed in, so type: gh auth login');
  if (status < 500) throw new GitHubRefusal(`GitHub refused a request: ${problem}`);
  throw new GitHubUnavailable(`GitHub does not answer (${problem}).`, null);
}

/** `head` is the start of GitHub's answer, with its headers. */
function endOfRateLimit(head: string): number {
  const header = (name: string): string | undefined => new RegExp(`^${name}: *(\\d+)`, 'im').exec(head)?.[1];
  const seconds = header('retry-after');
  if (seconds) return Date.now() + Number(seconds) * 1000;
  const reset = header('x-ratelimit-reset');
  if (reset && header('x-ratelimit-remaining') === '0') return Number(reset) * 1000;
  return Date.now() + USUAL_LIMIT_MS;
}
