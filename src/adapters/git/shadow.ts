import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../engine/errors.ts';
import { BORROWED_OBJECTS_FILE } from '../../engine/log/migrate/stored-files.ts';
import type { Change } from '../../engine/verify/changes.ts';
import type { Environment } from '../process/child.ts';
import { namesIn, withTemporaryFolder } from '../store/folders.ts';
import { readIfThere } from '../store/text-file.ts';
import { type Entries, type Entry, indexInfo, readChanges, readTreeListing } from './entries.ts';
import { type GitInput, type GitOutput, git, gitChunks } from './git.ts';
import type { Location } from './locate.ts';

const CONFIG = `[core]
  repositoryformatversion = 0
  bare = true
  sharedRepository = 0600
  quotepath = false
  longpaths = true
  bigFileThreshold = 4m
  looseCompression = 1
  excludesFile =
  attributesFile =
[gc]
  auto = 0
[index]
  skipHash = true
`;

/** These store nothing that they can already read, so they must not see the user's objects, which `git gc` may take. */
const STORING_COMMANDS = ['update-index', 'write-tree', 'hash-object'];

/** The runner's private git directory. With it, no hook, filter or setting of the user's runs, and their repository is only read. */
export class Shadow {
  private readonly env: Environment;
  /** Null if there is no repository, or its object ids are not of the kind that snapshots use. */
  private readonly usersObjects: string | null;

  constructor(
    readonly folder: string,
    readonly workspace: string,
    readonly index: string,
    readonly location: Location | null,
  ) {
    const inherited = Object.keys(process.env).filter((name) => name.startsWith('GIT_'));
    this.env = {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      GIT_DIR: folder,
      GIT_WORK_TREE: workspace,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: join(folder, 'none'),
      GIT_LITERAL_PATHSPECS: '1',
      // A third smaller than the usual version, and so quicker to read and write.
      GIT_INDEX_VERSION: '4',
      LC_ALL: 'C',
    };
    this.usersObjects = location?.objectFormat === 'sha1' ? join(location.commonFolder, 'objects') : null;
  }

  /** The same store, for another folder. */
  over(workspace: string, index: string): Shadow {
    return new Shadow(this.folder, workspace, index, this.location);
  }

  async create(): Promise<void> {
    const attributes = join(this.folder, 'info', 'attributes');
    const alternates = join(this.folder, BORROWED_OBJECTS_FILE);
    // Git refuses a store that was made with newer formats and then given the settings above, so nothing is in it.
    const isUnusable = /^\s*(objectformat = sha256|refstorage)/im.test(readIfThere(join(this.folder, 'config')) ?? '');
    if (isUnusable) rmSync(this.folder, { recursive: true });
    if (existsSync(attributes) && !existsSync(alternates)) return;
    if (!existsSync(attributes)) {
      // Git 3 has other defaults for both.
      const env = { ...this.env, GIT_WORK_TREE: undefined, GIT_DEFAULT_HASH: 'sha1', GIT_DEFAULT_REF_FORMAT: 'files' };
      await git(this.workspace, ['init', '--quiet', '--bare', '--template='], { env });
      // Appended to what git wrote, which says whether this file system keeps modes and symlinks.
      writeFileSync(join(this.folder, 'config'), CONFIG, { flag: 'a' });
      mkdirSync(join(this.folder, 'info'), { recursive: true });
      writeFileSync(attributes, '* -text -filter -ident -working-tree-encoding !diff\n');
    }
    if (this.usersObjects) linkObjects(this.usersObjects, join(this.folder, 'objects'));
    rmSync(alternates, { force: true });
  }

  run(args: string[], input?: GitInput, index = this.index): Promise<GitOutput> {
    return git(this.workspace, args, { input, env: this.environmentFor(args, index) });
  }

  stream(args: string[]): AsyncIterable<Buffer> {
    return gitChunks(this.workspace, args, { env: this.environmentFor(args, this.index) });
  }

  async blobs(ids: string[]): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    if (ids.length === 0) return blobs;
    const { bytes: output } = await this.run(['cat-file', '--batch'], `${ids.join('\n')}\n`);
    let at = 0;
    for (const id of ids) {
      const start = output.indexOf('\n', at) + 1;
      const size = Number(output.toString('latin1', at, start).split(' ')[2]);
      if (Number.isNaN(size)) throw new Error(`the snapshot has lost the content ${id}`);
      blobs.set(id, output.subarray(start, start + size));
      at = start + size + 1;
    }
    return blobs;
  }

  async blob(id: string): Promise<Buffer> {
    return (await this.run(['cat-file', 'blob', id])).bytes;
  }

  /** In bytes, by id. */
  async sizes(ids: string[]): Promise<Map<string, number>> {
    if (ids.length === 0) return new Map();
    const output = await this.run(['cat-file', '--batch-check=%(objectsize)'], `${ids.join('\n')}\n`);
    const sizes = output.text.split('\n');
    return new Map(ids.map((id, index) => [id, Number(sizes[index])]));
  }

  /** Returns the id of the new blob. */
  async store(content: Buffer): Promise<string> {
    return (await this.run(['hash-object', '-w', '--stdin'], content)).text;
  }

  async changes(from: string, to: string): Promise<Change[]> {
    return readChanges(await this.run(['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', from, to]));
  }

  async entries(tree: string): Promise<Map<string, Entry>> {
    return readTreeListing(await this.run(['ls-tree', '-r', '-z', tree]));
  }

  async writeTree(index = this.index): Promise<string> {
    // The index may name content that only the user's repository has, which this command cannot see.
    return (await this.run(['write-tree', '--missing-ok'], undefined, index)).text;
  }

  /** Lends `use` an index that holds these entries and no others. */
  withIndexOf<T>(entries: Entries, use: (index: string) => Promise<T>): Promise<T> {
    return withTemporaryFolder('index', async (folder) => {
      const index = join(folder, 'index');
      await this.run(['update-index', '-z', '--index-info'], indexInfo(entries), index);
      return use(index);
    });
  }

  private environmentFor([command = '']: string[], index: string): Environment {
    const readable = STORING_COMMANDS.includes(command) ? null : this.usersObjects;
    // In quotes, because the variable is a list, and a path may hold its separator.
    const alternates = readable === null ? undefined : JSON.stringify(readable);
    return { ...this.env, GIT_INDEX_FILE: index, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates };
  }
}

const OBJECT_FOLDER = /^([0-9a-f]{2}|pack)$/;
const OBJECT_FILE = /^([0-9a-f]{38}|pack-[0-9a-f]+\.(pack|idx))$/;

/**
 * Gives one git directory the objects of another as hard links, which take no room and outlive the other's `git gc`.
 * It only saves time and space: what cannot be linked, git stores again when a snapshot needs it.
 */
function linkObjects(fromObjects: string, toObjects: string): void {
  for (const folder of namesIn(fromObjects).filter((name) => OBJECT_FOLDER.test(name))) {
    mkdirSync(join(toObjects, folder), { recursive: true });
    const names = namesIn(join(fromObjects, folder)).filter((name) => OBJECT_FILE.test(name));
    // Git sees a pack once its index is there, so `.idx` must come after `.pack`.
    for (const name of names.sort().reverse()) {
      try {
        linkSync(join(fromObjects, folder, name), join(toObjects, folder, name));
      } catch (error) {
        const isAboutThisFile = codeOf(error) === 'EEXIST' || codeOf(error) === 'ENOENT';
        if (!isAboutThisFile) return;
      }
    }
  }
}
