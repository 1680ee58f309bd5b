import * as z from 'zod';
import { UserError } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { classifyFailure } from '../failures.ts';
import { type Ask, type Call, type Model, modelFlag, type Probed, type Profile } from '../profile.ts';
import { agyScreen } from './agy-screen.ts';
import { readAgyEvent } from './agy-stream.ts';

const SIGN_IN = 'Run "agy" once and sign in.';

const shared = (call: Call): string[] => [
  '--dangerously-skip-permissions',
  ...modelFlag('--model', call),
  ...(call.sandbox ? ['--sandbox'] : []),
];

export const agy: Profile = {
  program: 'agy',
  credentials: /^(GEMINI_|AGY_|ANTIGRAVITY_|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS))/,
  // Only this exact value stops agy from replacing its own binary in the middle of a run.
  environment: { AGY_CLI_DISABLE_AUTO_UPDATE: 'true' },
  hasSandbox: true,
  remedies: { install: 'Install the Antigravity CLI', signIn: SIGN_IN },
  maxPromptBytes: 180_000,
  probe,
  quota: { groupOf: quotaGroup, spentUntil },
  oneShot: {
    arguments: (call) => [
      ...['--input-format', 'stream-json', '--output-format', 'stream-json', '--disable-slash-commands'],
      // Some versions ignore their working directory without --add-dir. The timeout only backs up ours.
      ...['--add-dir', call.workspace, '--print-timeout', `${Math.ceil(call.timeoutMs / 1000) + 30}s`, ...shared(call)],
    ],
    input: (content, args) =>
      /--input-format[ =]stream-json/.test(args.join(' '))
        ? `${JSON.stringify({ event: 'user', message: { content } })}\n`
        : content,
    read: readAgyEvent,
  },
  interactive: {
    // `--settings` holds for this run alone. Answering the trust prompt or using /model would change the saved ones.
    arguments: (call) => [
      ...shared(call),
      '--settings',
      JSON.stringify({ trustedWorkspaces: [call.workspace], showFeedbackSurvey: false }),
    ],
    environment: { AGY_CLI_OSC7501: 'on', AGY_CLI_HIDE_ACCOUNT_INFO: 'true' },
    cues: agyScreen,
  },
};

async function probe(ask: Ask): Promise<Probed> {
  const { stdout, stderr, problem } = await ask(['--version']);
  const [version, major = 0, minor = 0] = /(\d+)\.(\d+)(?:\.\d+)?/.exec(stdout) ?? [];
  if (!version)
    throw new UserError(
      `"agy --version" gave no version (${oneLine(stderr || stdout || problem || 'no output')}). Reinstall agy, or correct terminal.agentCommand.`,
    );
  if (Number(major) * 1000 + Number(minor) < 1005)
    throw new UserError(`agy ${version} is too old: 1.5 or later is needed. Run "agy update".`);

  const listed = await ask(['--output-format', 'json', 'models']);
  const models = readModels(listed.stdout);
  if (listed.code === 0 && models) return { version, models, signIn: 'signed in' };
  const said = `${listed.stderr}\n${listed.stdout}`.replace(/^Fetching available models.*/m, '');
  const failure = classifyFailure(said, { signInRemedy: SIGN_IN, limitPatterns: [], now: Date.now() });
  // An outage is waited out by the first session.
  if (failure?.kind === 'limited') return { version, models: null, signIn: `unknown: ${failure.message}` };
  if (failure?.kind === 'unavailable')
    throw new UserError(
      `agy is ${failure.remedy === SIGN_IN ? 'not signed in' : 'not usable'} (${failure.message}) ${failure.remedy}`,
    );
  throw new UserError(
    `"agy models" ${listed.how === 'timeout' ? 'did not answer in time' : `failed: ${oneLine(said) || 'it listed no models'}`}. Run it yourself to see why.`,
  );
}

function commandData<T>(stdout: string, data: z.ZodType<T>): T | null {
  try {
    return z.object({ command: z.object({ data }) }).parse(JSON.parse(stdout)).command.data as T;
  } catch {
    return null;
  }
}

export const readModels = (stdout: string): Model[] | null =>
  commandData(stdout, z.object({ models: z.array(z.object({ id: z.string(), label: z.string() })) }))?.models ?? null;

/** The start of the ids of the buckets that a model draws on. */
function quotaGroup(model: string): string {
  if (!model.startsWith('gemini')) return '3p';
  return model.includes('argon') ? 'gemini-argon' : 'gemini';
}

const bucket = z.object({
  id: z.string(),
  remaining_fraction: z.number().default(0),
  reset_time: z.string().optional(),
});

export function readSpent(stdout: string, models: (string | null)[]): (number | null)[] {
  const buckets =
    commandData(stdout, z.object({ groups: z.array(z.object({ buckets: z.array(bucket) })) }))?.groups.flatMap(
      (group) => group.buckets,
    ) ?? [];
  const groupOf = (id: string): string => (id.startsWith('3p') ? '3p' : quotaGroup(id));
  return models.map((model) => {
    // On plans with no bucket of its own, Argon draws on Gemini's.
    const group =
      model &&
      [quotaGroup(model), 'gemini'].find((name) => name === '3p' || buckets.some(({ id }) => groupOf(id) === name));
    const resets = buckets
      .filter(({ id, remaining_fraction: left }) => groupOf(id) === group && left <= 0)
      .map(({ reset_time: time }) => Date.parse(time ?? ''));
    return Math.max(0, ...resets.filter(Boolean)) || null;
  });
}

async function spentUntil(ask: Ask, models: (string | null)[]): Promise<(number | null)[]> {
  return readSpent((await ask(['-p', '/usage', '--output-format', 'json'])).stdout, models);
}
