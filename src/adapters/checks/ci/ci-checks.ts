import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import { oneLine } from '../../../engine/text/clean.ts';
import { plural, showCommand } from '../../../engine/text/format.ts';
import { anyOf } from '../../../engine/text/patterns.ts';
import { type Check, type DetectionGaps, STAGE_MINUTES } from '../../../engine/verify/checks.ts';
import { pathsRunBy } from '../../../engine/verify/scripts.ts';
import { type Folder, REWRITES_OR_WATCHES } from '../toolchain.ts';
import { commandsOf, splitCommands } from './commands.ts';
import type { Ci } from './workflows.ts';

// Which steps of a project's CI become checks. A step is run only if all that can be read of it says that it only checks.

/** The project, as detection has found it. */
export interface Detected {
  checks: Check[];
  /** The workspace's path from the top of its repository. */
  prefix: string;
  open(path: string): Folder;
  scriptOf(command: string, folder: Folder): Check['script'];
  /** Whether the settings allow such a check. */
  isWanted(kind: 'test' | 'lint'): boolean;
}

/** A command that starts one script or target of the project's. */
interface Call {
  name: string;
  argv: string[];
  /** Without its arguments. */
  bare: string;
  folder: string;
}

const CHECKING_WORD =
  /^(\w*check(s|er)?|\w*lint(s|ers?|ing)?|(unit)?tests?|types?|typings?|tsc|tsd|verify|validate|vet|clippy|mypy|pyright|flake8|knip)$/;
const CHANGING_WORD =
  /^(\w*fix|write|update|apply|watch|dev|serve|start|install|set(up)?|bump|sync|push|upload|seed|reset|clean|drop|send|notify|ship|db|prod(uction)?|staging|live|remote|(deploy|publish|release|migrat)\w*)$/;
const ACTS_OUTSIDE = anyOf(
  /deploy|publish|migrate|migrations?[:. ]|(?<!--)release|upload/i,
  /\b(?:git|docker|db|drizzle-kit)[ :](?:push|commit|tag|seed|reset|drop)\b|\balembic (?:up|down)grade\b/,
  /(?<![\w./-])(?:ssh|scp|rsync|kubectl|helm|pulumi|terraform (?:apply|destroy)|aws|gcloud|wrangler|vercel|netlify|flyctl|heroku|twine|flyway|liquibase)(?![\w./-])/,
);
/** An action of somebody else's that is there to find faults. */
const CHECKING_ACTION =
  /lint|check(?!out)|test|audit|analy[sz]e|pre-commit|ruff|black|clippy|typos|spell|deny|workflows\//i;
/** What detection finds by itself, in whichever way CI starts it. */
const KNOWN_TOOL =
  /\b(?:go (?:build|test|vet)|cargo (?:build|test|clippy)|(?:dotnet|deno|bun) (?:build|test|lint)|ruff check|pytest|unittest|mypy|rspec|phpunit|ctest|cmake|mvn|gradle)/;
const MAX_NAMED_STEPS = 20;
const MAX_DEPTH = 4;

export function findCiChecks(
  { steps, unreadable }: Ci,
  project: Detected,
): Pick<DetectionGaps, 'notRun' | 'unreadable'> & { checks: Check[] } {
  const checks: Check[] = [];
  const notRun = new Map<string, string>();
  for (const step of steps) {
    const skip = (text: string): unknown => notRun.has(text) || notRun.set(text, step.file);
    if (step.isAction && CHECKING_ACTION.test(step.text)) skip(step.text.replace(/@.*/, ''));
    for (const { text, folder: fromTop, isOffLimits } of step.isAction ? [] : commandsOf(step)) {
      const folder = posix.relative(`/${project.prefix}`, `/${fromTop}`);
      const isInside = !folder.startsWith('..') && !fromTop.startsWith('..');
      const isOfOtherProject = !isInside && !/^[./]*$/.test(folder);
      const isRun =
        isInside &&
        take(text, folder, { ...project, checks: [...project.checks, ...checks] }, isOffLimits ? null : checks);
      if (!isRun && !isOfOtherProject) skip(text);
    }
  }
  // Summaries have room for only a few, so the project's own scripts and the known tools go first.
  const rankOf = (text: string): number => (callsIn(text, '').length > 0 || KNOWN_TOOL.test(text) ? 0 : 1);
  const ranked = [...notRun].toSorted(([one], [other]) => rankOf(one) - rankOf(other));
  const named = ranked.slice(0, MAX_NAMED_STEPS);
  const sentences = [...new Set(named.map(([, file]) => file))].map((file) => {
    const quoted = named.filter(([, own]) => own === file).map(([text]) => `"${oneLine(text, 120)}"`);
    return `CI runs ${quoted.join(', ')} (${file}), and the runner does not.`;
  });
  const more = ranked.length - MAX_NAMED_STEPS;
  const ofTheRest = more > 0 ? [`CI has ${plural(more, 'more step')} that the runner does not run.`] : [];
  return { checks, unreadable, notRun: [...sentences, ...ofTheRest] };
}

/** Adds the checks that a command gives to `found`, unless that is null. Returns whether all of it will be run. */
function take(text: string, folder: string, project: Detected, found: Check[] | null, depth = 0): boolean {
  const withoutVariables = text.replace(/^(?:\w+=\S* )+/, '');
  const calls = callsIn(withoutVariables, folder);
  if (calls.length === 0) return isRunAlready(withoutVariables, folder, project.checks);
  const taken = calls.map((call) => {
    const where = project.open(call.folder);
    const script = project.scriptOf(call.bare, where) ?? scriptFileOf(call, where);
    if (!script) return isRunAlready(call.bare, call.folder, project.checks);
    if (isRunAlready(script.text, call.folder, [...project.checks, ...(found ?? [])])) return true;
    // `npm run check` may be the tests, the linter, and one thing more.
    const parts = depth < MAX_DEPTH ? splitCommands(String(scriptsOf(where)[call.name] ?? '')) : [];
    const isPartlyRun = parts.some((part) => take(part, call.folder, project, null, depth + 1));
    const mayRun = found !== null && text === withoutVariables && onlyChecks(call, script.text, where);
    if (isPartlyRun && parts.every((part) => callsIn(part, call.folder).length > 0)) {
      const eachTaken = parts.map((part) => take(part, call.folder, project, mayRun ? found : null, depth + 1));
      if (eachTaken.every(Boolean)) return true;
    }
    if (!mayRun || !project.isWanted(/test/i.test(call.name) ? 'test' : 'lint')) return false;
    const name = `${call.name} (CI${call.folder === '' ? '' : `, in ${call.folder}`})`;
    const { argv } = call;
    const check = { name, folder: call.folder, command: showCommand(argv), argv, script, isFromCi: true };
    if (!found.some((other) => other.name === name))
      found.push({ ...check, stage: 'lint', timeoutMinutes: STAGE_MINUTES.lint });
    return true;
  });
  return taken.every(Boolean);
}

const ARGUMENTS = String.raw`(?: [\w=./:@,-]+)*`;
const RUNS_SCRIPT = new RegExp(
  String.raw`^((?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?|deno task) (\w[\w:.-]*)${ARGUMENTS}$`,
);
const RUNS_FILE = /^(?:(?:ba)?sh |\.\/|(?=\w+\/))(\w[\w./-]*)$/;
const RUNS_MAKE = /^make(?: -[sk]| -j ?\d*)*(?: -C ([\w./-]+))?((?: \w[\w-]*)+)$/;

function callsIn(text: string, folder: string): Call[] {
  const argv = text.split(' ');
  const [, runner, script] = RUNS_SCRIPT.exec(text.replace(' --if-present', '')) ?? [];
  // Without `run`, a name such as `check` may be the package manager's own command.
  if (script && (runner !== 'npm' || script === 'test'))
    return [{ name: script, argv, bare: `${runner} ${script}`, folder }];
  const file = RUNS_FILE.exec(text)?.[1];
  if (file && !file.includes('..')) return [{ name: posix.parse(file).name, argv, bare: text, folder }];
  const [, inner = '.', targets] = RUNS_MAKE.exec(text) ?? [];
  const where = posix.relative('/root', posix.join('/root', folder, inner));
  if (targets === undefined || where.startsWith('..')) return [];
  return targets
    .trim()
    .split(' ')
    .map((name) => ({ name, argv: ['make', name], bare: `make ${name}`, folder: where }));
}

function scriptFileOf({ bare }: Call, folder: Folder): Check['script'] {
  const file = RUNS_FILE.exec(bare)?.[1];
  const text = file === undefined ? '' : folder.read(file);
  const isShellScript = text !== '' && (file?.endsWith('.sh') || /^#!.*sh\b/.test(text));
  return isShellScript ? { file: posix.join(folder.path, `${file}`), text } : undefined;
}

function isRunAlready(text: string, folder: string, checks: Check[]): boolean {
  const tool = splitCommands(text).length === 1 && !ACTS_OUTSIDE.test(text) ? KNOWN_TOOL.exec(text)?.[0] : undefined;
  return checks.some(({ command, script, folder: own }) => {
    const runs = script?.text ?? command;
    const isStep = [runs, command].some((each) => ` && ${each} && `.includes(` && ${text} && `));
    return own === folder && (isStep || (tool !== undefined && runs.includes(tool)));
  });
}

const scriptsOf = (folder: Folder): Record<string, unknown> => parse(folder.read('package.json'))?.scripts ?? {};

function onlyChecks({ name, argv }: Call, script: string, folder: Folder): boolean {
  const words = name.split(/[^a-zA-Z\d]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase());
  if (!words.some((word) => CHECKING_WORD.test(word)) || words.some((word) => CHANGING_WORD.test(word))) return false;
  const texts = new Set([argv.join(' '), script]);
  for (const text of texts) for (const other of textsRunBy(text, folder)) texts.add(other);
  return [...texts].every((text) => !ACTS_OUTSIDE.test(text) && !REWRITES_OR_WATCHES.test(text));
}

const RUNS_SEVERAL = /\b(?:run-[sp]|npm-run-all|concurrently|wireit|turbo|lerna|nx)\b.*/g;

/** The shell scripts that a text starts, and the package scripts that it names to a tool such as `run-s`. */
function textsRunBy(text: string, folder: Folder): string[] {
  const patterns = (text.match(RUNS_SEVERAL) ?? []).flatMap((line) => line.match(/\w[\w:*.-]*/g) ?? []);
  const isNamed = (name: string): boolean =>
    patterns.some((pattern) => picomatch.isMatch(name.replace(/^(pre|post)/, ''), pattern.replace(/^npm:/, '')));
  const named = Object.entries(scriptsOf(folder)).filter(([name]) => isNamed(name) || patterns.includes(name));
  const files = pathsRunBy(text, '').filter((path) => path.endsWith('.sh') && !path.startsWith('..'));
  return [...named.map(([name, script]) => `${name}: ${script}`), ...files.map(folder.read)];
}
