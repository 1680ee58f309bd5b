import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import QuickLRU from 'quick-lru';
import { messageOf } from '../../../engine/errors.ts';
import { oneLine, withLineFeeds } from '../../../engine/text/clean.ts';
import { isMapping, valueAt } from '../../../engine/text/data.ts';
import { readYaml } from '../../../engine/text/yaml.ts';
import { namesIn } from '../../store/folders.ts';
import { readUserFile } from '../../store/text-file.ts';

// What GitHub Actions and GitLab run for a pull request. Nothing here is run: the files are only read.

export interface CiStep {
  /** Paths are from the top of the repository. */
  file: string;
  folder: string;
  /** Shell commands, or else the name of an action. */
  text: string;
  isAction: boolean;
  /** Its job is there to change something outside, so nothing in it is taken for a check. */
  isOfDeployment: boolean;
}

export interface Ci {
  steps: CiStep[];
  /** A sentence for each file that cannot be read. */
  unreadable: string[];
}

const GITHUB_FOLDER = '.github/workflows';
const GITLAB_FILE = '.gitlab-ci.yml';
const MAX_MEGABYTES = 0.25;
/** Workflows, actions and templates may call each other in a circle. */
const MAX_DEPTH = 5;
const MAX_FILES_READ = 500;
const MAX_STEPS = 1000;
const DEPLOYMENT = /deploy|publish|release|migrat/i;

/** Detection runs twice for each task. */
const parsed = new QuickLRU<string, unknown>({ maxSize: 64 });

export function readCi(top: string): Ci {
  const ci: Ci = { steps: [], unreadable: [] };
  let filesRead = 0;
  const read = (file: string): unknown => {
    if (++filesRead > MAX_FILES_READ) return null;
    try {
      return parseWorkflow(readUserFile(join(top, file), 'file', MAX_MEGABYTES, '').text);
    } catch (error) {
      const why = oneLine(messageOf(error).replaceAll(`${top}/`, ''), 200).replace(/[.:]$/, '');
      ci.unreadable.push(`${file} cannot be read, so its checks are not run: ${why}.`);
      return null;
    }
  };
  const reader: Reader = { read, exists: (file) => !file.startsWith('..') && existsSync(join(top, file)), ci };
  for (const name of namesIn(join(top, GITHUB_FOLDER))
    .filter((each) => /\.ya?ml$/.test(each))
    .sort()) {
    const file = `${GITHUB_FOLDER}/${name}`;
    const workflow = read(file);
    const on = valueAt(workflow, 'on');
    if ((isMapping(on) ? Object.keys(on) : textsIn(on)).includes('pull_request'))
      addWorkflow(reader, file, workflow, 0);
  }
  if (reader.exists(GITLAB_FILE)) addGitLab(reader);
  return { steps: ci.steps.slice(0, MAX_STEPS), unreadable: [...new Set(ci.unreadable)] };
}

interface Reader {
  /** Null if it cannot be read. */
  read(file: string): unknown;
  exists(file: string): boolean;
  ci: Ci;
}

function parseWorkflow(text: string): unknown {
  if (parsed.has(text)) return parsed.get(text);
  // GitLab's `!reference [job, key]` becomes a mapping, which tells it from a list of commands.
  const reference = {
    tag: '!reference',
    collection: 'seq',
    resolve: (list: { toJSON(): unknown }) => ({ reference: list.toJSON() }),
  } as const;
  const read = readYaml(withLineFeeds(text), { merge: true, customTags: [reference] });
  if ('problem' in read) {
    const line =
      read.offset === undefined ? '' : ` at line ${withLineFeeds(text).slice(0, read.offset).split('\n').length}`;
    throw new Error(read.problem + line);
  }
  const { content } = read;
  if (content !== null && !isMapping(content)) throw new Error('it is not a mapping of names to values');
  parsed.set(text, content);
  return content;
}

const listOf = (value: unknown): unknown[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
const textsIn = (value: unknown): string[] => listOf(value).filter((each) => typeof each === 'string');
const entriesOf = (value: unknown): [string, unknown][] => (isMapping(value) ? Object.entries(value) : []);

const ON_PULL_REQUEST = /event_name\s*==\s*.pull_request/;
const ON_OTHER_EVENT =
  /^\W*false\W*$|event_name\s*(==|!=\s*.pull_request)|github\.ref(_name|_type)?\s*==|(?<!!)startsWith\(\s*github\.ref/;

function skipsPullRequests(jobOrStep: unknown): boolean {
  const written = valueAt(jobOrStep, 'if');
  const condition = isMapping(written) || Array.isArray(written) ? '' : String(written ?? '');
  return ON_OTHER_EVENT.test(condition) && !ON_PULL_REQUEST.test(condition);
}

function addWorkflow(reader: Reader, file: string, workflow: unknown, depth: number, isCalledToDeploy = false): void {
  for (const [id, job] of entriesOf(valueAt(workflow, 'jobs'))) {
    if (skipsPullRequests(job) || reader.ci.steps.length > MAX_STEPS) continue;
    const isOfDeployment = isCalledToDeploy || DEPLOYMENT.test(id) || valueAt(job, 'environment') !== undefined;
    const [called] = textsIn(valueAt(job, 'uses'));
    const isOwn = called?.startsWith('./') && reader.exists(posix.normalize(called)) && depth < MAX_DEPTH;
    if (called && isOwn) addWorkflow(reader, posix.normalize(called), reader.read(called), depth + 1, isOfDeployment);
    else if (called && depth < MAX_DEPTH)
      reader.ci.steps.push({ file, folder: '.', text: called, isAction: true, isOfDeployment });
    const [folder = '.'] = [job, workflow].flatMap((each) =>
      textsIn(valueAt(each, 'defaults', 'run', 'working-directory')),
    );
    const first = reader.ci.steps.length;
    addSteps(reader, { file, folder, isOfDeployment }, valueAt(job, 'steps'), depth);
    const steps = reader.ci.steps.splice(first);
    reader.ci.steps.push(...steps.flatMap((step) => forEachValue(step, valueAt(job, 'strategy', 'matrix'))));
  }
}

const OF_MATRIX = /\$\{\{\s*matrix\.([\w-]+)\s*\}\}/;
const MAX_MATRIX_VALUES = 20;

/** A step such as `npm run ${{ matrix.task }}`, once for each value. Only its first variable is filled in. */
function forEachValue(step: CiStep, matrix: unknown): CiStep[] {
  const [variable = '', name = ''] = OF_MATRIX.exec(`${step.folder} ${step.text}`) ?? [];
  const listed = Array.isArray(valueAt(matrix, name)) ? textsIn(valueAt(matrix, name)) : [];
  const values = [...listed, ...listOf(valueAt(matrix, 'include')).flatMap((row) => textsIn(valueAt(row, name)))];
  if (values.length === 0) return [step];
  return [...new Set(values)].slice(0, MAX_MATRIX_VALUES).map((value) => ({
    ...step,
    folder: step.folder.replaceAll(variable, () => value),
    text: step.text.replaceAll(variable, () => value),
  }));
}

function addSteps(reader: Reader, ofJob: Omit<CiStep, 'text' | 'isAction'>, steps: unknown, depth: number): void {
  for (const step of listOf(steps)) {
    if (skipsPullRequests(step) || reader.ci.steps.length > MAX_STEPS) continue;
    const [folder = ofJob.folder] = textsIn(valueAt(step, 'working-directory'));
    for (const text of textsIn(valueAt(step, 'run'))) reader.ci.steps.push({ ...ofJob, folder, text, isAction: false });
    for (const text of textsIn(valueAt(step, 'uses'))) {
      const files = text.startsWith('./') ? ['action.yml', 'action.yaml'].map((name) => posix.join(text, name)) : [];
      const file = depth < MAX_DEPTH ? files.find(reader.exists) : undefined;
      if (file)
        addSteps(reader, { ...ofJob, file, folder: '.' }, valueAt(reader.read(file), 'runs', 'steps'), depth + 1);
      else reader.ci.steps.push({ ...ofJob, text, isAction: true });
    }
  }
}

function addGitLab(reader: Reader): void {
  const jobs = new Map<string, { file: string; job: unknown }>();
  const files = new Set([GITLAB_FILE]);
  for (const file of files) {
    const content = reader.read(file);
    for (const [name, job] of entriesOf(content)) if (!jobs.has(name)) jobs.set(name, { file, job });
    const included = listOf(valueAt(content, 'include')).flatMap((each) => textsIn(valueAt(each, 'local') ?? each));
    for (const path of included.map((each) => posix.join('.', each)).filter(reader.exists)) files.add(path);
  }

  const keyOf = (name: string, key: string, depth = 0): unknown => {
    const job = jobs.get(name)?.job;
    const parents = depth < MAX_DEPTH ? textsIn(valueAt(job, 'extends')).slice(-MAX_DEPTH) : [];
    return (
      valueAt(job, key) ??
      parents.map((parent) => keyOf(parent, key, depth + 1)).findLast((value) => value !== undefined)
    );
  };
  const itemsOf = (value: unknown): unknown[] =>
    listOf(value)
      .flat(MAX_DEPTH)
      .flatMap((item) => {
        const [name, key = ''] = textsIn(valueAt(item, 'reference'));
        return name === undefined ? [item] : listOf(keyOf(name, key)).flat(MAX_DEPTH);
      });

  for (const [name, { file }] of jobs) {
    const of = (key: string): unknown => keyOf(name, key);
    const script = textsIn(itemsOf(of('script')));
    if (name.startsWith('.') || script.length === 0 || !runsForMergeRequests(of, itemsOf(of('rules')))) continue;
    const isOfDeployment = DEPLOYMENT.test(`${name} ${textsIn(of('stage'))}`) || of('environment') !== undefined;
    // All of a job's commands share one shell, so a `cd` holds for those after it.
    const before = textsIn(itemsOf(of('before_script') ?? keyOf('default', 'before_script')));
    reader.ci.steps.push({
      file,
      folder: '.',
      text: [...before, ...script].join('\n'),
      isAction: false,
      isOfDeployment,
    });
  }
}

const FOR_MERGE_REQUESTS = /==\s*.merge_request_event|\$CI_MERGE_REQUEST_\w+(?!\w|\s*==\s*null)/;
const FOR_ANY_BRANCH = /^\s*\$CI_COMMIT_(BRANCH|REF_NAME)\s*($|!=)/;

/** A merge request also shows the pipeline of its branch, so a job with no conditions counts. */
function runsForMergeRequests(of: (key: string) => unknown, rules: unknown[]): boolean {
  const isAutomatic = (when: unknown): boolean => when !== 'manual' && when !== 'never';
  const refsOf = (key: string): string[] => textsIn(isMapping(of(key)) ? valueAt(of(key), 'refs') : of(key));
  const isForOtherRefs =
    refsOf('only').length > 0 && !refsOf('only').some((ref) => /^(merge_requests|branches)$/.test(ref));
  if (!isAutomatic(of('when')) || isForOtherRefs || refsOf('except').includes('merge_requests')) return false;
  const applies = (rule: unknown): boolean =>
    textsIn(valueAt(rule, 'if')).every(
      (condition) => FOR_MERGE_REQUESTS.test(condition) || FOR_ANY_BRANCH.test(condition),
    );
  const deciding = rules.find(applies);
  return rules.length === 0 || (deciding !== undefined && isAutomatic(valueAt(deciding, 'when')));
}
