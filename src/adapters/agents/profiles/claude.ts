import { UserError } from '../../../engine/errors.ts';
import type { AgentProgram, Probed, Profile } from '../profile.ts';
import { claudeStream } from './claude-stream.ts';
import { askVersion, inHome, modelFlag, resumeFlag } from './command-line.ts';
import { SERVICE_FAILURES } from './service-failures.ts';

const SIGN_IN = 'Run "claude" once and sign in, or set ANTHROPIC_API_KEY.';
const SKIP_PERMISSIONS = '--dangerously-skip-permissions';
const REFUSES_ROOT = /cannot be used with root/i;
const NOT_AS_ROOT = 'Claude Code does not work unattended as root. Run agy-runner as an ordinary user.';

export const claude: Profile = {
  program: 'claude',
  credentials(environment) {
    if (environment.CLAUDE_CODE_USE_BEDROCK) return /^(ANTHROPIC_|CLAUDE_|AWS_)/;
    if (environment.CLAUDE_CODE_USE_VERTEX) return /^(ANTHROPIC_|CLAUDE_|GOOGLE_)/;
    return /^(ANTHROPIC_|CLAUDE_)/;
  },
  hasOwnSandbox: false,
  ownFiles: (environment) => ({
    folders: [environment.CLAUDE_CONFIG_DIR ?? inHome(environment, '.claude')],
    files: [inHome(environment, '.claude.json')],
    credentials: [
      ...(environment.CLAUDE_CODE_USE_BEDROCK ? [inHome(environment, '.aws')] : []),
      ...(environment.CLAUDE_CODE_USE_VERTEX ? [inHome(environment, '.config/gcloud')] : []),
    ],
  }),
  provider: 'anthropic',
  remedies: { install: 'Install Claude Code', signIn: SIGN_IN },
  failures: [
    { cause: 'refusal', pattern: /violate our usage policy|max(?:imum number of)?.turns|output token maximum/i },
    { cause: 'cannotStart', pattern: REFUSES_ROOT, remedy: NOT_AS_ROOT },
    { cause: 'barred', pattern: /disabled by (?:your|an|the) admin|organization has been disabled/i },
    { cause: 'revoked', pattern: /OAuth token (?:has been )?revoked/i },
    { cause: 'unknownModel', pattern: /issue with the selected model/i },
    { cause: 'quota', pattern: /hit your .{0,30}limit|specified API usage limits/i },
    ...SERVICE_FAILURES,
  ],
  reportsErrors: true,
  probe,
  async examine(program) {
    if (process.getuid?.() !== 0) return;
    // With no prompt it ends at once, one way or the other.
    const { stderr } = await program.run(['-p', SKIP_PERMISSIONS]);
    if (REFUSES_ROOT.test(stderr)) throw new UserError(NOT_AS_ROOT);
  },
  defaultMode: 'oneShot',
  oneShot: {
    arguments: (call) => [
      '-p',
      '--output-format',
      'stream-json',
      '--verbose',
      SKIP_PERMISSIONS,
      ...modelFlag(call),
      ...resumeFlag(call),
      ...call.extraArguments,
    ],
    stream: claudeStream,
    countsTokensOf: 'session',
  },
};

async function probe(program: AgentProgram): Promise<Probed> {
  const version = await askVersion('claude', program);
  const status = await program.run(['auth', 'status']);
  // That succeeds with any key, right or wrong.
  if (status.code === 0) return { version, models: null, signIn: 'present, and the first session will test it' };
  const hasOwnSettings = program.extraArguments.some((word) => word.startsWith('--settings'));
  if (!program.environment.ANTHROPIC_API_KEY && !hasOwnSettings)
    throw new UserError(`claude is not signed in. ${SIGN_IN}`);
  return { version, models: null, signIn: 'by key, which the first session will test' };
}
