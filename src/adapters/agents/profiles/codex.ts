import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { messageOf, UserError } from '../../../engine/errors.ts';
import { escapeRegExp } from '../../../engine/text/clean.ts';
import type { Environment } from '../../process/child.ts';
import { readIfThere } from '../../store/text-file.ts';
import { optional, text } from '../events.ts';
import type { AgentProgram, Call, Probed, Profile } from '../profile.ts';
import { codexScreen } from './codex-screen.ts';
import { codexStream } from './codex-stream.ts';
import { askVersion, inHome, modelFlag } from './command-line.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

const SIGN_IN = 'Run "codex login", or set CODEX_API_KEY.';

export const codex: Profile = {
  program: 'codex',
  credentials(environment) {
    // A provider in its config names the variable that holds the key.
    const providers = Object.values(readConfig(environment).model_providers ?? {});
    const named = providers.flatMap(({ env_key: name }) => (name ? `${escapeRegExp(name)}$` : []));
    return new RegExp(`^(${['CODEX_', 'OPENAI_', 'AZURE_OPENAI_', ...named].join('|')})`);
  },
  hasOwnSandbox: true,
  ownFiles: (environment) => ({ folders: [codexFolder(environment)] }),
  provider: 'openai',
  remedies: { install: 'Install it with: npm install -g @openai/codex', signIn: SIGN_IN },
  failures: [
    { cause: 'noCredit', pattern: /spend cap|^quota exceeded\. check your plan and billing/i },
    { cause: 'refusal', pattern: /flagged (?:as|for) .{0,60}(?:policy|risk)|content_filter/i },
    { cause: 'revoked', pattern: /access token could not be refreshed/i },
    { cause: 'signedOut', pattern: /missing environment variable/i },
    { cause: 'badArguments', pattern: /not inside a trusted directory/i },
    { cause: 'quota', pattern: /hit your .{0,30}limit/i },
    { cause: 'network', pattern: /waiting for network|stream disconnected/i },
    { cause: 'outage', pattern: /model is at capacity/i },
    ...SERVICE_FAILURES,
  ],
  reportsErrors: true,
  probe,
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      'exec',
      '--json',
      '--skip-git-repo-check',
      ...commonArguments(call),
      ...call.extraArguments,
      ...(call.conversation === null ? [] : ['resume', call.conversation]),
      '-',
    ],
    stream: codexStream,
    stderrNoise: /^Reading prompt from stdin/,
    countsTokensOf: 'conversation',
  },
  interactive: {
    arguments: (call) => [
      '--no-daemon',
      '--no-alt-screen',
      ...commonArguments(call),
      ...(call.sandbox ? ['--ask-for-approval', 'never'] : []),
      // For this run alone. Answering the trust prompt would save the folder in the user's config.
      '--config',
      `projects={${JSON.stringify(call.workspace)}={trust_level="trusted"}}`,
      ...call.extraArguments,
    ],
    cues: codexScreen,
  },
};

function commonArguments(call: Call): string[] {
  const sandbox = call.sandbox ? ['--sandbox', 'workspace-write'] : ['--dangerously-bypass-approvals-and-sandbox'];
  // A login shell sets the PATH anew on some systems, which would take the git guard off it.
  return [...sandbox, '-c', 'allow_login_shell=false', ...modelFlag(call)];
}

const codexFolder = (environment: Environment): string => environment.CODEX_HOME ?? inHome(environment, '.codex');

async function probe(program: AgentProgram): Promise<Probed> {
  const version = await askVersion('codex', program);
  const status = await program.run(['login', 'status']);
  if (status.code === 0) return { version, models: null, signIn: 'signed in' };
  // "login status" knows nothing of a key in the environment, or of another provider.
  const { environment, extraArguments } = program;
  const { model_provider: provider, profile, profiles = {} } = readConfig(environment);
  // Codex does not take OPENAI_API_KEY for a sign-in.
  const hasKey = environment.CODEX_API_KEY;
  const namesProvider = extraArguments.some((word) => /model_provider|^(--oss|--profile|-p$)/.test(word));
  const mayUseProvider =
    namesProvider || provider || profile || Object.values(profiles).some((each) => each.model_provider);
  if (!hasKey && !mayUseProvider) throw new UserError(`codex is not signed in. ${SIGN_IN}`);
  return { version, models: null, signIn: 'by key or provider, which the first session will test' };
}

function readConfig(environment: Environment) {
  const schema = z.object({
    model_provider: text,
    model_providers: optional(z.record(z.string(), z.object({ env_key: text }))),
    profile: text,
    profiles: optional(z.record(z.string(), z.object({ model_provider: text }))),
  });
  const path = join(codexFolder(environment), 'config.toml');
  try {
    return schema.parse(parseToml(readIfThere(path)?.replace(/^\ufeff/, '') ?? ''));
  } catch (error) {
    // The rest of the message quotes the file, which may hold a key.
    const [problem] = messageOf(error).split('\n');
    throw new UserError(`Codex's settings in ${path} cannot be read (${problem}). Correct the file.`);
  }
}
