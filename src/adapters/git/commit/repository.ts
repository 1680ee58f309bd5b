import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { GitError, messageOf, UserError } from '../../../engine/errors.ts';
import type { CommitRequest, CommitResult, FileToCommit, RefusedPart, Repository } from '../../../engine/land/ports.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import { relativeInside, relativePath } from '../../../engine/text/paths.ts';
import type { Change, Overrides } from '../../../engine/verify/changes.ts';
import { encodeText, encodingOf } from '../../store/text-file.ts';
import { UserFiles } from '../../store/user-files.ts';
import { SUBMODULE_MODE } from '../entries.ts';
import { FATAL, git, NO } from '../git.ts';
import { type Location, requireRepository } from '../locate.ts';
import { assertIdentity, dirtyInTrees } from '../questions.ts';
import type { Shadow } from '../shadow.ts';
import { type CommitJob, HookRefusal, type HookSurroundings, Hooks, makeCommit } from './make-commit.ts';
import { type Contents, EditsOverlap } from './stage.ts';
import { CommitTarget, recentSubjectsIn } from './target.ts';

/** How often a commit is begun again because the user moved HEAD meanwhile. */
const MAX_TRIES = 5;
const COMMITS_SEARCHED = 200;

export interface RepositorySetup {
  workspace: string;
  /** The workspace's path in its trees. */
  prefix: string;
  location: Location;
  shadow: Shadow;
  checklist: string;
  stateFolder: string;
  hooks: HookSurroundings;
}

interface CommitSettings {
  configuredHooks: Set<string>;
  namesHooksFolder: boolean;
  signs: boolean;
}

/** `--commit`: one commit for each verified task, with that task's files and its tick. */
export class UserRepository implements Repository {
  private readonly target: CommitTarget;
  private lastCommit: string | undefined;
  private subjects: Promise<string[]> | null = null;

  constructor(private readonly setup: RepositorySetup) {
    this.target = new CommitTarget(setup.location);
  }

  async look(): ReturnType<Repository['look']> {
    const { branch, operation } = await this.target.head();
    return { name: branch, operation };
  }

  recentSubjects(): Promise<string[]> {
    this.subjects ??= recentSubjectsIn(this.target);
    return this.subjects;
  }

  async assertCanCommit(): Promise<void> {
    const [{ signs }, { operation }] = await Promise.all([
      readCommitSettings(this.target),
      this.target.head(),
      assertIdentity(this.setup.location.top),
    ]);
    if (signs) await assertCanSign(this.target);
    if (operation)
      throw new UserError(`--commit cannot start in the middle of a ${operation}. Finish or abort it first.`);
  }

  async dirtyPaths(): Promise<string[]> {
    const { workspace, prefix, location, checklist } = this.setup;
    const checklistPath = relativePath(workspace, realpathSync(checklist));
    return (await dirtyInTrees(workspace, prefix, location)).filter((path) => path !== checklistPath);
  }

  async committedVersions(paths: string[]): Promise<Overrides> {
    const { location, workspace, shadow } = this.setup;
    const repositories = new ContentsByRepository(location.top);
    const versions: Overrides = {};
    for (const path of paths) {
      const [owner, name] = repositories.locate(join(workspace, path));
      const { bytes, exitCode } = await git(owner, ['cat-file', '--filters', `HEAD:${name}`], { allow: [FATAL] });
      versions[path] = exitCode === 0 ? { blob: await shadow.store(bytes) } : null;
    }
    return versions;
  }

  async has(trailer: string): Promise<boolean> {
    return (await this.find(trailer)) !== null;
  }

  async commit(request: CommitRequest): Promise<CommitResult> {
    try {
      // A launch that was killed may have made it.
      const commit = (await this.find(request.trailer)) ?? (await this.commitInsideOut(request));
      if (commit === null) return { outcome: 'givenUp' };
      this.lastCommit = commit;
      return { outcome: 'committed', commit };
    } catch (error) {
      const isRefusal = [HookRefusal, EditsOverlap, GitError, UserError].some((kind) => error instanceof kind);
      if (!isRefusal) throw error;
      return { outcome: 'refused', message: messageOf(error), refused: refusedPartOf(error) };
    }
  }

  private async find(trailer: string): Promise<string | null> {
    const format = '--format=%H %(trailers:separator=%x20)%x20';
    const latest = ['--no-show-signature', '--ignore-missing', `-${COMMITS_SEARCHED}`];
    const { text: log } = await this.target.run(['log', ...latest, format, 'HEAD', '--']);
    const line = log.split('\n').find((each) => `${each} `.includes(` ${trailer} `));
    return line?.split(' ')[0] ?? null;
  }

  /** Null if it was given up. */
  private async commitInsideOut(request: CommitRequest): Promise<string | null> {
    const { location, workspace } = this.setup;
    const repositories = new ContentsByRepository(location.top);
    repositories.addFiles(workspace, request.files);
    const checklist = existsSync(this.setup.checklist) && realpathSync(this.setup.checklist);
    if (checklist && relativeInside(location.top, checklist) !== null) {
      const [owner, path] = repositories.locate(checklist);
      const [newOwner, newPath] = repositories.locate(resolve(workspace, request.checklistMovesTo ?? checklist));
      repositories.of(owner).asTheyAre.set(path, newOwner === owner ? newPath : path);
      const { standIns } = repositories.of(owner);
      const text = request.checklistText;
      if (text !== null) standIns.set(path, encodeText(text, encodingOf(readFileSync(checklist))));
    }
    for (const document of request.documents.map((name) => resolve(workspace, name)).filter(existsSync)) {
      const [owner, path] = repositories.locate(document);
      repositories.of(owner).asTheyAre.set(path, path);
    }
    for (;;) {
      const [owner, contents] = repositories.takeInnermost();
      const isOutermost = owner === location.top;
      const ownersLocation = isOutermost ? location : await requireRepository(owner, '--commit');
      const commit = await this.commitIn(ownersLocation, contents, request);
      if (commit === null || isOutermost) return commit;
      const [outer, path] = repositories.locate(owner);
      repositories.of(outer).submodules.set(path, { mode: SUBMODULE_MODE, id: commit });
    }
  }

  private async commitIn(location: Location, contents: Contents, request: CommitRequest): Promise<string | null> {
    const { messages, othersIgnoreRules, skipsPreCommit, tryHooks, confirm, notice } = request;
    const isOutermost = location === this.setup.location;
    const target = new CommitTarget(location, request.signal);
    const displaced = new UserFiles(this.setup.stateFolder, location.top, 'staged');
    const { configuredHooks, namesHooksFolder, signs } = await readCommitSettings(target);
    if (namesHooksFolder && !existsSync(location.hooksFolder)) {
      notice(`No git hook runs, because ${location.hooksFolder} is missing.`);
    }
    const job: CommitJob = {
      hooks: new Hooks(target, configuredHooks, this.setup.hooks),
      signs,
      target,
      shadow: this.setup.shadow,
      contents,
      messages,
      merges: isOutermost ? request.merges : undefined,
      othersIgnoreRules,
      skipsPreCommit,
      mayBeEmpty: isOutermost,
      displaced,
      dropped: new UserFiles(this.setup.stateFolder, location.top, 'uncommitted'),
      notice,
      tryHooks,
      confirm,
    };
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const head = await target.head();
      if (head.operation) throw new UserError(`a ${head.operation} is under way in ${location.top}`);
      if (isOutermost && head.branch !== request.branch) throw new UserError('another branch was checked out');
      const attempt = await makeCommit(job, head, head.commit === this.lastCommit);
      tellOfDisplaced(request, displaced);
      if (attempt !== 'moved') return attempt === 'givenUp' ? null : attempt.commit;
    }
    throw new UserError('HEAD moved each time that the commit was about to be made');
  }
}

export async function readCommitSettings(target: CommitTarget): Promise<CommitSettings> {
  const names = '^(commit\\.gpgsign|core\\.hookspath|hook\\..*\\.event)$';
  const wanted = ['config', '-z', '--type=bool-or-str', '--get-regexp', names];
  const settings = (await target.run(wanted, { allow: [NO] })).records.map((record) => record.split('\n'));
  const events = settings.filter(([name]) => name?.startsWith('hook.')).map(([, event = '']) => event);
  const signs = settings.findLast(([name]) => name === 'commit.gpgsign')?.[1] === 'true';
  const namesHooksFolder = settings.some(([name]) => name === 'core.hookspath');
  return { configuredHooks: new Set(events), namesHooksFolder, signs };
}

/** Signs a commit that no branch gets. A key's passphrase is then asked for while somebody is still there. */
async function assertCanSign(target: CommitTarget): Promise<void> {
  try {
    await target.run(['commit-tree', '-S', await target.emptyTree()], { input: 'A trial of signing\n' });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new UserError(
      `commit.gpgsign is on, but git cannot sign a commit: ${oneLine(error.printed)} Mend the key, or turn it off with: git config commit.gpgsign false`,
    );
  }
}

function refusedPartOf(error: unknown): RefusedPart {
  if (!(error instanceof HookRefusal)) return null;
  return error.hook === 'pre-commit' || error.hook === 'pre-merge-commit' ? 'files' : 'message';
}

function tellOfDisplaced({ notice }: CommitRequest, { savedAt }: UserFiles): void {
  if (savedAt)
    notice(`What you had staged overlaps the task's changes, and is no longer staged. It is saved in ${savedAt}.`);
}

/** Sorts a task's files into the repository at `top`, and the submodules and nested repositories inside it. */
class ContentsByRepository {
  private readonly contents = new Map<string, Contents>();

  constructor(private readonly top: string) {
    this.of(top);
  }

  addFiles(workspace: string, files: FileToCommit[]): void {
    const add = (file: FileToCommit): void => {
      const oldName = file.changes[0]?.from ?? file.verified.from ?? file.verified.path;
      const [owner, path] = this.locate(join(workspace, file.verified.path));
      const [oldOwner, oldPath] = this.locate(join(workspace, oldName));
      if (owner === oldOwner) this.of(owner).files.push({ ...file, oldPath, path });
      else for (const half of splitRename(file.verified, oldName)) add({ ...file, verified: half, changes: [half] });
    };
    for (const file of files) add(file);
  }

  /** The repository that holds `file`, and its path there. */
  locate(file: string): [owner: string, path: string] {
    let owner = dirname(file);
    while (owner !== this.top && owner !== dirname(owner) && !existsSync(join(owner, '.git'))) owner = dirname(owner);
    return [owner, relativePath(owner, file)];
  }

  of(owner: string): Contents {
    const contents = this.contents.get(owner) ?? {
      files: [],
      asTheyAre: new Map(),
      standIns: new Map(),
      submodules: new Map(),
    };
    this.contents.set(owner, contents);
    return contents;
  }

  /** Removes and returns the innermost, whose new commit is then one of the files of the repository around it. */
  takeInnermost(): [owner: string, contents: Contents] {
    const [owner = this.top] = [...this.contents.keys()].sort((one, other) => other.length - one.length);
    const contents = this.of(owner);
    this.contents.delete(owner);
    return [owner, contents];
  }
}

const splitRename = (change: Change, oldName: string): Change[] => [
  { ...change, kind: 'deleted', from: undefined, path: oldName, after: null },
  { ...change, kind: 'added', from: undefined, before: null },
];
