import { AgentPool } from '../../src/adapters/agents/agents.ts';
import { OwnerFile } from '../../src/adapters/process/owner-file.ts';
import { Supervisor } from '../../src/adapters/process/supervisor.ts';
import { LiveOutputs } from '../../src/adapters/store/output-feed.ts';
import { findProject } from '../../src/adapters/store/project.ts';
import { readTaskAnswer } from '../../src/engine/session/markers.ts';
import { Project } from './project.ts';

const MINUTE_MS = 60_000;

export const PROMPT = 'Add one. When you are done, end with this line:\nTASK_COMPLETED\nand write nothing after it.';

/** A project whose agent is this shell script. */
export function withCustomAgent(script, { files = {}, settings = {}, ...contents } = {}) {
  const terminal = { agent: 'custom', agentCommand: '../agent', ...settings.terminal };
  return new Project({
    ...contents,
    files: { '../agent': `#!/bin/sh\n${script}\n`, ...files },
    settings: { ...settings, terminal },
  });
}

/**
 * One session of the project's agent, through the real transport but with no engine. `request` changes fields of the
 * `SessionRequest`. The result also has the saved `output`, and what `--verbose` would have `printed`.
 */
export async function runSession(project, { model = null, ...request } = {}) {
  const { settings, workspace, tasksFile } = findProject({ workspace: project.root });
  const supervisor = new Supervisor(await OwnerFile.unsaved(), MINUTE_MS);
  let printed = '';
  const monitor = new LiveOutputs((text) => {
    printed += text;
  });
  const output = { folder: project.path('../session'), mask: (text) => text, monitor };
  const environment = project.env;
  const agents = new AgentPool({
    settings,
    workspace,
    tasksFile,
    output,
    supervisor,
    environment,
    isWatched: () => false,
    sandbox: null,
    probed: new Map(),
    secretFiles: [],
    lanes: [{ environmentOf: (given) => given, caches: [] }],
  });
  project.write({ '../session/prompt.md': request.prompt ?? PROMPT });
  const session = agents.start(
    {
      target: { agent: settings.terminal.agent, model },
      role: 'implement',
      taskId: '1',
      lane: 0,
      workspace,
      prompt: PROMPT,
      promptFile: 'prompt.md',
      outputFile: 'output.log',
      taskTimeoutMs: MINUTE_MS,
      sessionTimeoutMs: MINUTE_MS,
      mayUseGit: true,
      mayOpenSecretFile: () => false,
      isReadOnly: false,
      continuation: null,
      isConclusive: (reply) => readTaskAnswer(reply, settings.completion).kind !== 'none',
      claimsDone: (reply) => readTaskAnswer(reply, settings.completion).kind === 'completed',
      takeLateHints: () => null,
      evidenceFolder: null,
      ...request,
    },
    new AbortController().signal,
  );
  const result = await session.result.finally(() => session.close());
  return { ...result, output: project.read('../session/output.log'), printed };
}
