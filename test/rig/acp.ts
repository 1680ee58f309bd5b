import { join } from 'node:path';
import { linesOf } from './files.ts';
import { Project } from './project.ts';

/** A turn that writes a file, and gives its marker in pieces. */
export const WORKS = { writes: { 'one.lua': 'return 1\n' }, pieces: ['I wrote it.\n\nTASK_', 'COMP', 'LETED'] };

/**
 * A project whose agent is acp-agent.cjs. It plays `turns` in order, and the last again. A turn `writes` files with
 * permission, says `pieces`, and ends with a `stopReason` or an `error`, unless it `crashes` or `hangs`. The agent
 * announces `version`, `capabilities` and config `options`. It may answer a new session with a `refusal`, and one that
 * `forgets` knows no old session. A turn that `awaits` a method goes on once that has been heard so many times. An agent
 * whose `meta` announces steering answers it with the outcome `steering`. One with `authMethods` opens no session until
 * it has had `authenticate`. A turn may report the `cost` of its conversation.
 */
export class AcpProject extends Project {
  constructor(script, { settings = {}, terminal: more, ...contents } = {}) {
    const extraArguments = [join(import.meta.dirname, 'acp-agent.cjs'), '../acp.json'];
    const terminal = { agent: 'acp', agentCommand: process.execPath, extraArguments, ...more };
    super({ ...contents, settings: { terminal, ...settings } });
    this.write({ '../acp.json': JSON.stringify({ turns: [WORKS], ...script }) });
  }

  /** The requests and notifications that the agent has had. */
  heard = () => linesOf(this.path('../acp.json.heard')).map((line) => JSON.parse(line));
  methods = () => this.heard().map(({ method }) => method);
}
