import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../../engine/verify/changes.ts';
import type { Environment } from '../process/child.ts';
import type { Location } from './locate.ts';
import { git } from './plumbing.ts';
import { streamBlob } from './stream-blob.ts';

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

/** The runner's private git directory. With it, no hook, filter or setting of the user's runs, and their repository is only read. */
export class Shadow {
  private readonly env: Environment;

  constructor(
    readonly folder: string,
    readonly workspace: string,
    readonly index: string,
  ) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'));
    const ours = { GIT_DIR: folder, GIT_WORK_TREE: workspace, GIT_INDEX_FILE: index };
    const isolated = {
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: join(folder, 'none'),
      GIT_LITERAL_PATHSPECS: '1',
      LC_ALL: 'C',
    };
    this.env = { ...Object.fromEntries(inherited), ...ours, ...isolated };
  }

  /** Borrowing the repository's objects saves storing a copy of every file. */
  async create(location: Location | null): Promise<void> {
    if (!existsSync(join(this.folder, 'info', 'attributes'))) {
      const { GIT_WORK_TREE: _, ...env } = this.env;
      await git(['init', '--quiet', '--bare', '--template='], { cwd: this.workspace, env });
      // Appended to what git wrote, which says whether this file system keeps modes and symlinks.
      writeFileSync(join(this.folder, 'config'), CONFIG, { flag: 'a' });
      mkdirSync(join(this.folder, 'info'), { recursive: true });
      writeFileSync(join(this.folder, 'info', 'attributes'), '* -text -filter -ident -working-tree-encoding !diff\n');
    }
    writeFileSync(
      join(this.folder, 'objects', 'info', 'alternates'),
      location ? `${join(location.commonFolder, 'objects')}\n` : '',
    );
  }

  run(args: string[], input?: string | Buffer, index = this.index): Promise<Buffer> {
    return git(args, { cwd: this.workspace, env: { ...this.env, GIT_INDEX_FILE: index }, input });
  }

  async blobs(ids: string[]): Promise<Map<string, Buffer>> {
    const blobs = new Map<string, Buffer>();
    if (ids.length === 0) return blobs;
    const output = await this.run(['cat-file', '--batch'], `${ids.join('\n')}\n`);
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

  stream(id: string): AsyncIterable<string> {
    return streamBlob(id, { cwd: this.workspace, env: this.env });
  }

  async blob(id: string | null): Promise<Buffer | null> {
    return id === null ? null : ((await this.blobs([id])).get(id) ?? null);
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const fields = (await this.run(['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', from, to]))
      .toString()
      .split('\0');
    const changes: Change[] = [];
    let at = 0;
    while (fields[at]?.startsWith(':')) {
      const [modeBefore = '', modeAfter = '', before = '', after = '', status = ''] = (fields[at++] ?? '')
        .slice(1)
        .split(' ');
      const kind = ({ A: 'added', D: 'deleted', R: 'renamed' } as const)[status.charAt(0)] ?? 'modified';
      changes.push({
        ...(kind === 'renamed' ? { from: fields[at++] } : {}),
        ...{ path: fields[at++] ?? '', kind, modeBefore, modeAfter, added: 0, removed: 0, binary: false },
        before: kind === 'added' ? null : before,
        after: kind === 'deleted' ? null : after,
        modeChanged: kind === 'modified' && modeBefore !== modeAfter,
      });
    }
    for (const change of changes) {
      const [added, removed] = (fields[at] ?? '').split('\t');
      Object.assign(change, { added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' });
      at += change.kind === 'renamed' ? 3 : 1;
    }
    return changes;
  }
}
