import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type ParseError, parse } from 'jsonc-parser';
import * as z from 'zod';
import { UserError } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { sum } from '../../../engine/text/format.ts';
import type { Environment } from '../../process/child.ts';
import { parseJson } from '../../process/lines.ts';
import { namesIn } from '../../store/folders.ts';
import { readIfThere, readTextIfThere } from '../../store/text-file.ts';
import { classifyFailure } from '../failures.ts';
import type { AgentModel, AgentProgram, Call, Probed, Profile, Restrictions } from '../profile.ts';
import { AGY_FAILURES, AGY_NOTICE_START, readErrorCodes } from './agy-failures.ts';
import { agyScreen } from './agy-screen.ts';
import { agyStream } from './agy-stream.ts';
import { inHome, modelFlag } from './command-line.ts';

// agy's `--settings`: what holds for one session, and is not saved.

const SAVED_SETTINGS = '.gemini/antigravity-cli/settings.json';
/** A rule matches the first words of a command. The guard on the PATH judges the forms that these cannot name. */
const GIT_WRITES =
  'add am checkout cherry-pick commit merge mv pull push rebase reset restore revert rm switch update-ref'.split(' ');

type AgySettings = z.infer<ReturnType<typeof settingsSchema>>;

const settingsSchema = () =>
  z.looseObject({
    trustedWorkspaces: z.array(z.string()).optional(),
    permissions: z.looseObject({ deny: z.array(z.string()).nullish() }).nullish(),
  });

/** One `--settings` that holds the runner's, the user's own and the deny rules, and then the user's other arguments. */
function settingsAndExtraArguments(call: Call, ours: AgySettings): string[] {
  const { given, others } = takeSettingsFlag(call);
  const settings = { ...ours, ...given };
  if (ours.trustedWorkspaces)
    settings.trustedWorkspaces = [...(given.trustedWorkspaces ?? []), ...ours.trustedWorkspaces];
  const deny = call.restrictions ? denyRules(call.restrictions, given) : ['{denyRules}'];
  return ['--settings', JSON.stringify({ ...settings, permissions: { ...given.permissions, deny } }), ...others];
}

/** A list on the command line takes the place of the saved one, so the user's saved rules are repeated. */
function denyRules(
  { environment, isReadOnly, hasProject, mayUseGit, secretFiles }: Restrictions,
  given: AgySettings,
): string[] {
  const path = inHome(environment, SAVED_SETTINGS);
  const saved = parseSettings(readTextIfThere(path) ?? '', path);
  const rules = [
    ...(saved.permissions?.deny ?? []),
    ...(given.permissions?.deny ?? []),
    ...secretFiles.flatMap((file) => [`read_file(${file})`, `write_file(${file})`]),
    ...(mayUseGit ? [] : GIT_WRITES.map((name) => `command(git ${name})`)),
    ...(isReadOnly ? ['write_file(*)', 'mcp(*)'] : []),
    // agy can search a project only with commands. What one of them writes lands in a copy, which is thrown away.
    ...(isReadOnly && !hasProject ? ['command(*)'] : []),
  ];
  return [...new Set(rules)];
}

function takeSettingsFlag({ extraArguments, workspace }: Call): { given: AgySettings; others: string[] } {
  const words = extraArguments.flatMap((word) => /^(--?settings)=(.*)/s.exec(word)?.slice(1) ?? [word]);
  const isFlag = (word = ''): boolean => /^--?settings$/.test(word);
  const value = words.findLast((_, index) => isFlag(words[index - 1]));
  const others = words.filter((word, index) => !isFlag(word) && !isFlag(words[index - 1]));
  if (value === undefined) return { given: {}, others };
  if (value.trimStart().startsWith('{')) return { given: parseSettings(value, 'terminal.extraArguments'), others };
  const path = resolve(workspace, value);
  const content = readTextIfThere(path);
  if (content === null)
    throw new UserError(`terminal.extraArguments names the settings ${path}, and there is no such file.`);
  return { given: parseSettings(content, path), others };
}

function parseSettings(content: string, source: string): AgySettings {
  const errors: ParseError[] = [];
  const json: unknown = parse(content.replace(/^\ufeff/, ''), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const { data } = settingsSchema().safeParse(json ?? {});
  if (data && errors.length === 0) return data;
  throw new UserError(
    `agy's settings in ${source} cannot be read, so your own deny rules would be lost. They must be a JSON object, in which permissions.deny is a list of texts.`,
  );
}

// agy's screen names a conversation only on a clean exit, so it is looked up among the transcripts.

/** File times lag the clock, and some file systems keep only whole seconds. */
const CLOCK_SLACK_MS = 2000;

const folderOf = (environment: Environment): string => inHome(environment, '.gemini/antigravity-cli/brain');

const transcriptOf = (environment: Environment, id: string): string =>
  join(folderOf(environment), id, '.system_generated/logs/transcript_full.jsonl');

const agyConversations: NonNullable<Profile['interactive']>['conversations'] = {
  exists: (environment, id) => existsSync(transcriptOf(environment, id)),
  find(environment, prompt, since) {
    const writtenAt = (id: string): number =>
      statSync(transcriptOf(environment, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const recent = namesIn(folderOf(environment)).filter((id) => writtenAt(id) >= since - CLOCK_SLACK_MS);
    const withPrompt = recent.filter((id) => wasGiven(readFileSync(transcriptOf(environment, id), 'utf8'), prompt));
    // The same prompt may have been sent a moment earlier, in a session that is over.
    return withPrompt.sort((one, other) => writtenAt(other) - writtenAt(one))[0] ?? null;
  },
  usageOf(environment, id) {
    const answerRow = z.object({
      type: z.literal('PLANNER_RESPONSE'),
      input_tokens: z.number(),
      output_tokens: z.number().default(0),
    });
    const rows = (readIfThere(transcriptOf(environment, id)) ?? '')
      .split('\n')
      .filter((row) => row.includes('_tokens'));
    const answers = rows.flatMap((row) => answerRow.safeParse(parseJson(row)).data ?? []);
    if (answers.length === 0) return null;
    // As in agy's own totals, what was read from the cache is left out.
    return { input: sum(answers.map((row) => row.input_tokens)), output: sum(answers.map((row) => row.output_tokens)) };
  },
};

function wasGiven(transcript: string, prompt: string): boolean {
  // A paste may change tabs and line ends.
  const squeezed = (text: string): string => text.replace(/\s+/g, '');
  const inputRow = z.object({ type: z.literal('USER_INPUT'), content: z.string() });
  return transcript
    .split('\n')
    .filter((row) => row.includes('USER_INPUT'))
    .some((row) => squeezed(inputRow.safeParse(parseJson(row)).data?.content ?? '').includes(squeezed(prompt)));
}

/** The strongest family first. Sonnet shares its quota with Opus, so it would add nothing. */
const FAMILIES = [/opus/i, /gemini.*pro/i, /gemini.*flash(?!.lite)/i];
const SONNET = /sonnet/i;
const FULL_EFFORT = /\b(high|thinking)\b/i;

/** The newest model of each other family, at full effort: first the families below that of `first`, then those above. */
export function rankFallbacks(models: AgentModel[], first: string | null): string[] {
  const newestFirst = models
    .filter(({ id, label }) => FULL_EFFORT.test(`${id} ${label}`))
    .map(({ id }) => id)
    .sort((one, other) => versionOf(other).localeCompare(versionOf(one), 'en', { numeric: true }));
  const own = SONNET.test(first ?? '') ? 0 : FAMILIES.findIndex((family) => family.test(first ?? ''));
  const families = [...FAMILIES.slice(own + 1), ...FAMILIES.slice(0, Math.max(0, own))];
  return families.flatMap((family) => newestFirst.find((id) => family.test(id)) ?? []);
}

const versionOf = (id: string): string => id.match(/\d+/g)?.join('.') ?? '';

const GEMINI = 'gemini';
const THIRD_PARTY = '3p';

/** A guess, for when `/usage` has not been asked: each Gemini family other than Flash and Pro has a quota of its own. */
export function quotaGroup(model: string): string {
  if (!model.startsWith(GEMINI)) return THIRD_PARTY;
  const family = /^gemini-(?:[\d.]+-)*([a-z]+)/.exec(model)?.[1] ?? 'flash';
  return family === 'flash' || family === 'pro' ? GEMINI : `${GEMINI}-${family}`;
}

/** A bucket's id is its group's name and its window, as in `gemini-carbon-weekly`. */
const groupNameOf = (bucketId: string): string => bucketId.replace(/-[^-]+$/, '');

/** Of the groups whose every word is in the model's id, the one with the most words. */
function groupFor(model: string, names: string[]): string {
  const words = model.split('-');
  const fitting = names.filter((name) => name.split('-').every((word) => words.includes(word)));
  const usual = model.startsWith(GEMINI) ? GEMINI : THIRD_PARTY;
  return fitting.sort((one, other) => other.length - one.length)[0] ?? usual;
}

/** From the output of `agy models`. Null if it holds no list. */
export function readModels(stdout: string): AgentModel[] | null {
  const model = z.object({ id: z.string(), label: z.string() });
  return commandData(stdout, z.object({ models: z.array(model) }))?.models ?? null;
}

/** From the output of `/usage`, for each model: when its quota returns, if it is spent. */
export function readSpent(stdout: string, models: (string | null)[]): (number | null)[] {
  const bucket = z.object({
    id: z.string(),
    remaining_fraction: z.number().default(0),
    reset_time: z.string().default(''),
  });
  const usage = commandData(stdout, z.object({ groups: z.array(z.object({ buckets: z.array(bucket) })) }));
  const groups = (usage?.groups ?? []).map(({ buckets }) => ({
    buckets,
    names: buckets.map(({ id }) => groupNameOf(id)),
  }));
  const allNames = groups.flatMap(({ names }) => names);
  return models.map((model) => {
    if (model === null) return null;
    const name = groupFor(model, allNames);
    const resets = groups
      .filter(({ names }) => names.includes(name))
      .flatMap(({ buckets }) => buckets)
      .filter((each) => each.remaining_fraction <= 0)
      .map((each) => Date.parse(each.reset_time))
      .filter((time) => time > 0);
    return resets.length > 0 ? Math.max(...resets) : null;
  });
}

function commandData<T>(stdout: string, data: z.ZodType<T>): T | null {
  try {
    return z.object({ command: z.object({ data }) }).parse(JSON.parse(stdout)).command.data as T;
  } catch {
    return null;
  }
}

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
  provider: 'gcp.gen_ai',
  signsInAlone: true,
  needsPlainPath: true,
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
    takesPromptsInTurn: true,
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
