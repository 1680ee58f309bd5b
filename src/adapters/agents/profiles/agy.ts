import { UserError } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { classifyFailure } from '../failures.ts';
import type { AgentProgram, Call, Probed, Profile } from '../profile.ts';
import { agyConversations } from './agy-conversations.ts';
import { AGY_FAILURES, AGY_NOTICE_START, readErrorCodes } from './agy-failures.ts';
import { rankFallbacks } from './agy-fallbacks.ts';
import { quotaGroup, readModels, readSpent } from './agy-quota.ts';
import { agyScreen } from './agy-screen.ts';
import { settingsAndExtraArguments } from './agy-settings.ts';
import { agyStream } from './agy-stream.ts';
import { inHome, modelFlag } from './command-line.ts';

const SIGN_IN = 'Run "agy" once and sign in.';
const MIN_VERSION = { major: 1, minor: 5 };
/** agy's own timeout only backs up the runner's, so it comes later. */
const TIMEOUT_MARGIN_SECONDS = 30;
/** The flag that skips permissions does not approve a plan. */
const APPROVES_PLANS = { artifactReviewPolicy: 'always-proceed' };

export const agy: Profile = {
  program: 'agy',
  credentials: () => /^(GEMINI_|AGY_|ANTIGRAVITY_|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS))/,
  // Only this exact value stops agy from replacing its own binary in the middle of a run.
  environment: { AGY_CLI_DISABLE_AUTO_UPDATE: 'true' },
  hasOwnSandbox: true,
  ownFiles: (environment) => ({
    folders: [inHome(environment, '.gemini')],
    credentials: environment.AGY_ADC_AUTH ? [inHome(environment, '.config/gcloud')] : [],
  }),
  provider: 'gcp.gemini',
  remedies: { install: 'Install the Antigravity CLI', signIn: SIGN_IN },
  // One client has seen a cut at 128 KiB.
  maxPromptBytes: 128_000,
  failures: AGY_FAILURES,
  errorCodes: ({ stderr }) => readErrorCodes(stderr),
  reportsErrors: true,
  probe,
  fallbacks: rankFallbacks,
  quota: {
    groupOf: quotaGroup,
    async spentUntil(program, models) {
      const { stdout } = await program.run([...program.extraArguments, '-p', '/usage', '--output-format', 'json']);
      return readSpent(stdout, models);
    },
  },
  defaultMode: 'interactive',
  oneShot: {
    arguments: (call) => [
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      '--disable-slash-commands',
      // Some versions ignore their working directory without this.
      '--add-dir',
      call.workspace,
      '--print-timeout',
      `${Math.ceil(call.timeoutMs / 1000) + TIMEOUT_MARGIN_SECONDS}s`,
      ...commonArguments(call),
      ...settingsAndExtraArguments(call, {}),
    ],
    input(prompt, args) {
      // The user's own arguments may have left the format out.
      const wantsJson = /--input-format[ =]stream-json/.test(args.join(' '));
      return wantsJson ? `${JSON.stringify({ event: 'user', message: { content: prompt } })}\n` : prompt;
    },
    stream: agyStream,
    stderrNoise: /^AGY_ERROR:|^root agent idle; waiting/,
    countsTokensOf: 'conversation',
  },
  interactive: {
    // `--settings` holds for this run alone. Answering the trust prompt or using /model would change the saved ones.
    arguments: (call) => [
      ...commonArguments(call),
      ...settingsAndExtraArguments(call, {
        trustedWorkspaces: [call.workspace],
        showFeedbackSurvey: false,
        ...APPROVES_PLANS,
      }),
    ],
    environment: { AGY_CLI_OSC7501: 'on', AGY_CLI_HIDE_ACCOUNT_INFO: 'true' },
    cues: agyScreen,
    conversations: agyConversations,
  },
  acp: {
    // Its flags go before a subcommand.
    arguments: (call) => [
      ...(call.sandbox ? ['--sandbox'] : []),
      ...settingsAndExtraArguments(call, APPROVES_PLANS),
      'acp',
    ],
    noticeStart: AGY_NOTICE_START,
  },
};

function commonArguments(call: Call): string[] {
  const sandbox = call.sandbox ? ['--sandbox'] : [];
  const conversation = call.conversation === null ? [] : ['--conversation', call.conversation];
  return ['--dangerously-skip-permissions', ...modelFlag(call), ...sandbox, ...conversation];
}

async function probe(program: AgentProgram): Promise<Probed> {
  const version = await supportedVersion(program);
  const listed = await program.run([...program.extraArguments, '--output-format', 'json', 'models']);
  const models = readModels(listed.stdout);
  if (listed.code === 0 && models) return { version, models, signIn: 'signed in' };

  const said = `${listed.stderr}\n${listed.stdout}`.replace(/^Fetching available models.*/m, '');
  const failure = classifyFailure(said, { profile: agy, limitPatterns: [] }, Date.now());
  // An outage is waited out by the first session.
  if (failure?.kind === 'limited') return { version, models: null, signIn: `unknown: ${failure.message}` };
  if (failure?.kind === 'unavailable') {
    const state = failure.remedy === SIGN_IN ? 'not signed in' : 'not usable';
    throw new UserError(`agy is ${state} (${failure.message}) ${failure.remedy}`);
  }
  const ending =
    listed.how === 'timeout' ? 'did not answer in time' : `failed: ${oneLine(said) || 'it listed no models'}`;
  throw new UserError(`"agy models" ${ending}. Run it yourself to see why.`);
}

async function supportedVersion(program: AgentProgram): Promise<string> {
  const { stdout, stderr, problem } = await program.run(['--version']);
  const version = /\d+\.\d+(?:\.\d+)?/.exec(stdout)?.[0];
  if (!version) {
    const said = oneLine(stderr || stdout || problem || 'no output');
    throw new UserError(`"agy --version" gave no version (${said}). Reinstall agy, or correct terminal.agentCommand.`);
  }
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const isTooOld = major === MIN_VERSION.major ? minor < MIN_VERSION.minor : major < MIN_VERSION.major;
  if (isTooOld) {
    const needed = `${MIN_VERSION.major}.${MIN_VERSION.minor}`;
    throw new UserError(`agy ${version} is too old: ${needed} or later is needed. Run "agy update".`);
  }
  return version;
}
