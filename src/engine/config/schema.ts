import * as z from 'zod';
import { AGENT_NAMES, MAX_JOBS } from './choices.ts';
import { MAX_TIMEOUT_MINUTES, taskOptionsSchema, text } from './task-options.ts';

// Compiling a parser takes longer than the few parses that a launch makes.
z.config({ jitless: true });

export type AgentName = (typeof AGENT_NAMES)[number];

const boolean = (value: boolean, help: string) => z.boolean().default(value).describe(help);
const list = (value: string[], help: string) => z.array(text).default(value).describe(help);
const nullable = <T extends z.ZodType>(type: T, help: string) => type.nullable().default(null).describe(help);
// The upper bound keeps every deadline within what a timer can hold.
const MAX_SECONDS = 2_000_000;
const duration = (value: number, help: string, max = MAX_SECONDS) =>
  z.number().positive().max(max).default(value).describe(help);
const minutes = (value: number, help: string) => duration(value, help, MAX_TIMEOUT_MINUTES);
const count = (value: number, min: number, help: string) => z.int().min(min).default(value).describe(help);
const gate = (value: 'block' | 'flag' | 'off', help: string) =>
  z.enum(['block', 'flag', 'off']).default(value).describe(help);
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const table = (help: string) => z.record(z.string(), scalar).default({}).describe(help);
const markers = (value: string, help: string) => z.array(text).min(1).default([value]).describe(help);
const section = <T extends z.ZodRawShape>(shape: T) => {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
};

const pattern = text.refine((source) => {
  try {
    return Boolean(new RegExp(source, 'i'));
  } catch {
    return false;
  }
}, 'is not a valid regular expression; put a backslash before special characters');

const rule = taskOptionsSchema
  .extend({ match: pattern.optional(), heading: pattern.optional() })
  .refine(({ match, heading }) => match ?? heading, 'needs "match" or "heading"');

const command = z.strictObject({
  name: text.trim(),
  command: text,
  arguments: z.union([z.string(), z.array(scalar)]).optional(),
  timeoutMinutes: z.number().positive().max(MAX_TIMEOUT_MINUTES).optional(),
  junit: text.optional(),
});

export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  tasksFile: text.default('tasks.md').describe('The checklist, relative to the workspace.'),
  workspacePath: text.default('.').describe('The project folder, relative to the settings file.'),
  model: nullable(text, "Model id or display name. Unset: the agent's own."),
  dryRun: boolean(false, 'Preview only.'),
  verbose: boolean(false, 'Plain output includes agent and check output.'),
  retryFailedTasks: boolean(false, 'Give a `[!]` task fresh attempts.'),
  keepGoing: boolean(false, 'Set a failed or asking task aside, and run the tasks that do not need it.'),
  jobs: z
    .int()
    .min(1)
    .max(MAX_JOBS)
    .default(1)
    .describe('How many tasks may run at once. More than one implies `git.worktree`.'),
  keepAwake: boolean(true, 'Keep the machine from sleeping during a run.'),
  retry: section({
    maxRetries: count(3, 0, 'Attempts after the first.'),
    backoffBaseSeconds: duration(5, 'The first wait between attempts. It doubles each time.'),
    backoffMaxSeconds: duration(300, 'The longest wait between attempts.'),
    useJitter: boolean(false, 'Vary each wait by up to 20%.'),
  }),
  timeout: section({
    taskTimeoutMinutes: minutes(30, 'Running time from the prompt to the end of the turn.'),
    sessionTimeoutMinutes: minutes(60, 'The whole session, start-up included.'),
    readyTimeoutSeconds: duration(
      60,
      'How long an agent may take to show its prompt. A probe gets this long too, and at least 20 s.',
    ),
    minPromptProcessingSeconds: z
      .number()
      .min(0)
      .default(15)
      .describe('With no end-of-turn signal: the shortest possible turn.'),
    idleSilenceTimeoutSeconds: duration(
      15,
      "With no end-of-turn signal: the silence that ends a turn. Also how long the dashboard leaves an agent's question open.",
    ),
    sessionTeardownSeconds: duration(30, 'The longest wait for killed processes to be gone.'),
  }),
  modelConfig: section({
    fallbackModels: z
      .union([z.array(text), z.literal('auto')], 'must be a list of models, or the word auto')
      .default([])
      .describe(
        "A list of `model` or `agent:model`, tried in order on a limit or outage. `auto` chooses among agy's models.",
      ),
  }),
  workspace: section({
    includePatterns: z.array(text).min(1).default(['**/*']).describe('Only changes to these paths count as work.'),
    excludePatterns: list([], 'Paths to leave out of snapshots, in `.gitignore` syntax.'),
    solutionFile: nullable(text, 'The .NET solution or project to build.'),
  }),
  promptTemplate: section({
    template: nullable(text, 'Replaces the built-in task prompt.'),
    prefix: z.string().default('').describe('Goes before the prompt.'),
    suffix: z.string().default('').describe('Goes after the prompt.'),
    variables: table('More `{name}` placeholders.'),
  }),
  completion: section({
    successMarkers: markers('TASK_COMPLETED', 'Lines that claim success.'),
    failureMarkers: markers('TASK_FAILED', 'Lines that give up.'),
    caseInsensitive: boolean(true, 'Match markers in any letter case.'),
  }),
  terminal: section({
    agent: z.enum(AGENT_NAMES).default('agy').describe('Which agent to drive.'),
    agentCommand: nullable(text, "The agent's program. Unset: the profile's."),
    executionMode: nullable(
      z.enum(['interactive', 'oneShot', 'acp']),
      'Unset: interactive for agy, one-shot for the others.',
    ),
    oneShotArguments: nullable(z.array(scalar), "Replaces the profile's one-shot arguments."),
    extraArguments: z.array(scalar).default([]).describe("Added to the agent's arguments."),
    environmentVariables: table('Set for the agent.'),
    passEnvironment: list([], 'Secret-looking variables that the agent may still see; `"*"` for all.'),
    sandbox: boolean(false, "Turn on the agent's own sandbox."),
    subagents: nullable(
      z.int().min(0).max(3),
      'How many subagents the prompt allows the agent, from 0 to 3. Unset: it does not say.',
    ),
  }),
  sandbox: section({
    enabled: z
      .union([z.boolean(), z.literal('auto')])
      .default('auto')
      .describe(
        "Confine agents, checks and commit hooks with the operating system's sandbox. `auto`: wherever that works.",
      ),
    allowWrite: list([], 'More files and folders that they may write. `~` is the home folder.'),
    denyRead: list([], 'More files and folders that they may not read.'),
  }),
  verification: section({
    requireCompletionMarker: boolean(true, 'A reply needs a success marker.'),
    proof: boolean(
      true,
      'Look for a test that fails without the change, and send the task back once if there is none.',
    ),
    requireMeaningfulDiff: boolean(true, 'A change must be more than comments, layout or documents.'),
    sourceExtensions: nullable(
      z.array(text),
      'Only these count as code. Unset: whatever is not a document or ignored.',
    ),
    documentationExtensions: list(['.md', '.markdown', '.txt', '.rst'], 'These are documents.'),
    ignoredPathFragments: list([], 'Changes to paths that contain one of these are not work.'),
    ignoredExtensions: list(['.dll', '.pdb', '.exe', '.log'], 'Changes to these are not work.'),
    changedTests: z
      .enum(['flag', 'block'])
      .default('flag')
      .describe('What to do when old tests were edited and their old form fails.'),
  }),
  build: section({
    enabled: boolean(true, 'Run the build and the tests.'),
    skipWhenNoProject: boolean(true, 'A task may pass when no checks are found.'),
    runTests: boolean(true, 'Run the test stage.'),
    runLint: boolean(true, 'Run the type checker and the linter, where the project has them.'),
    fromCi: boolean(true, "Also run the project's own scripts that its CI runs to check a pull request."),
    failOnlyOnNewTestFailures: boolean(true, 'Tests that were already red do not block.'),
    commands: nullable(
      z.array(command).min(1),
      'A list of `{name, command, arguments, timeoutMinutes, junit}`; the name `test` marks the test stage. Unset: detect.',
    ),
    concurrency: nullable(
      z.int().min(1).max(MAX_JOBS),
      'How many tasks may be checked at once. Unset: as many as `jobs`.',
    ),
    maxCapturedOutputChars: count(20_000, 1, 'How much of a failing output reaches the retry prompt and the report.'),
  }),
  limits: section({
    limitPatterns: list([], "More phrases that mean a limit when they stand in the agent program's error."),
    pauseSeconds: duration(300, 'The first wait when no reset time is stated. It doubles, up to an hour.'),
    maxPausesPerTask: count(12, 1, 'Waits in a row before the run halts.'),
    maxWaitHours: duration(12, 'A later reset halts the run.'),
  }),
  checkpoint: section({
    enabled: boolean(true, 'Resume an unfinished run.'),
    directory: text.default('.antigravity').describe('Where runs are kept, relative to the workspace.'),
    maxIgnoredMb: count(1024, 0, 'How many megabytes of your ignored files are copied before a session.'),
  }),
  checklist: section({
    unit: z
      .enum(['auto', 'box', 'parent', 'heading', 'file'])
      .default('auto')
      .describe('What gets one session in a Markdown plan. `auto` goes by its format.'),
    tag: nullable(text, "Which tag of a Task Master file to run. Unset: Task Master's current one."),
    dashMeans: nullable(
      z.enum(['skipped', 'inProgress']),
      "What `[-]` means. Unset: what the plan's own tool means by it.",
    ),
    inferPermissions: boolean(true, "Infer permissions from a task's wording, and ask a model for its kind."),
    requireApproval: boolean(false, 'Run a checklist only as `agy-runner approve` last saw it.'),
    rules: z.array(rule).default([]).describe("Options by a pattern on a task's text (`match`) or `heading`."),
  }),
  gates: section({
    forbiddenPath: gate('block', 'Changes to protected files.'),
    newDependency: gate('flag', 'A manifest gained a dependency.'),
    lockfile: gate('flag', 'A lock file changed.'),
    migration: gate('flag', 'A database migration changed.'),
    largeDiff: gate('flag', 'More than `maxDiffLines` lines changed, documents and generated files aside.'),
    auth: gate('off', 'Sign-in or permission code changed, by path.'),
    payment: gate('off', 'Payment code changed, by path.'),
    forbiddenPaths: list([], 'More protected paths, as globs.'),
    secretsAllow: list([], 'Paths where secrets are allowed, as globs.'),
    maxDiffLines: count(800, 1, 'The limit of `largeDiff`.'),
  }),
  git: section({
    commit: boolean(false, 'One commit per verified task.'),
    commitMessage: text
      .refine(
        (template) => !/\{(?!(subject|id|task)\})\w*\}/.test(template),
        'knows only the placeholders {subject}, {id} and {task}',
      )
      .default('{subject}')
      .describe("A commit's first line. `{subject}` is the agent's, `{id}` and `{task}` are the task's."),
    skipPreCommitWhileRed: boolean(false, 'Leave out the `pre-commit` hook while tests are red on purpose.'),
    worktree: boolean(false, 'Work on a new branch in its own worktree. Implies `commit`.'),
    guard: boolean(true, "Refuse the agent's git commands that would change the repository or a remote."),
    copyFiles: list([], 'Untracked files that a worktree needs, as paths or as patterns in `.gitignore` syntax.'),
    setup: nullable(text, 'A shell command that runs once in each new worktree, before the install.'),
  }),
  pr: section({
    maxRounds: count(5, 1, 'How many rounds of fixes one `pr --watch` makes.'),
    pollSeconds: duration(
      30,
      'The time between two looks at a pull request. It grows fourfold while nothing happens.',
      86_400,
    ),
  }),
  phases: section({
    plan: boolean(false, 'A read-only planning session before each task.'),
    review: boolean(true, 'A fresh session reads each change, and says whether it does what its task asks.'),
    reviewModel: nullable(text, '`model` or `agent:model` for the reviews of tasks and plans, and the audit.'),
    audit: boolean(false, 'Audit the result after the last task. A generated plan is audited anyway.'),
    maxPlanRevisions: count(3, 0, 'How often its review, or the runner, may send a generated plan back.'),
    maxAudits: count(2, 1, 'How many audits may reject the result before the run halts.'),
  }),
  budget: section({
    maxTokens: nullable(z.int().positive(), 'Tokens per launch. Needs a mode that reports them.'),
    maxHours: nullable(z.number().positive(), 'Hours per launch.'),
  }),
  otel: section({
    enabled: boolean(false, 'Send traces to the collector that the `OTEL_*` variables name.'),
  }),
  notify: section({
    command: nullable(
      text,
      'A shell command, run on a halt, a question, a long wait and the finish, with the event as JSON on stdin.',
    ),
  }),
});

export type Settings = z.infer<typeof settingsSchema>;
