import { readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Settings } from '../../engine/config/schema.ts';
import { showCommand } from '../../engine/text/format.ts';
import { type Check, STAGE_MINUTES } from '../../engine/verify/checks.ts';
import { globMatcher } from '../../engine/verify/globs.ts';
import { ALWAYS_IGNORED } from '../git/ignore-rules.ts';
import { readIfThere } from '../store/text-file.ts';
import type { Folder, Toolchain } from './toolchain.ts';
import { dotnet } from './toolchains/dotnet.ts';
import { go } from './toolchains/go.ts';
import { gradle } from './toolchains/gradle.ts';
import { make } from './toolchains/make.ts';
import { maven } from './toolchains/maven.ts';
import { node } from './toolchains/node.ts';
import { python } from './toolchains/python.ts';
import { rust } from './toolchains/rust.ts';

/** Make comes last: it only fills in a stage that no other toolchain has in that folder. */
const TOOLCHAINS: Toolchain[] = [node, python, go, rust, dotnet, maven, gradle, make];
const MAX_DEPTH = 3;
const NO_PROJECTS =
  /^(\..*|vendor|third[_-]party|dist|build|out|target|bin|obj|(__)?fixtures(__)?|testdata|examples?|samples?|templates?)$/;
const STAGES: Check['stage'][] = ['install', 'build', 'test'];

/** Finds the checks of a workspace: those that the settings name, or else those that its manifests imply. */
export class CheckDetector {
  /** Detection runs twice for each task, and most folders have not changed. */
  private readonly listings = new Map<
    string,
    { changedAt: number; names: string[]; folders: string[]; hasManifest: boolean }
  >();

  constructor(
    private readonly workspace: string,
    private readonly settings: Settings,
  ) {}

  detect(): Check[] {
    const { enabled, runTests, commands } = this.settings.build;
    if (!enabled) return [];
    const checks = commands ? this.configured(commands) : this.detected();
    return checks.filter(({ stage }) => runTests || stage !== 'test');
  }

  private configured(commands: NonNullable<Settings['build']['commands']>): Check[] {
    const root = this.folder('', []);
    const taken = new Map<string, number>();
    return commands.map(({ name, command: program, arguments: args, timeoutMinutes, junit }) => {
      const stage = /^tests?\b/i.test(name) ? 'test' : /^(install|restore)\b/i.test(name) ? 'install' : 'build';
      const argv = Array.isArray(args) ? [program, ...args] : undefined;
      const command = argv ? showCommand(argv) : [program, args].filter(Boolean).join(' ');
      const count = (taken.get(name) ?? 0) + 1;
      taken.set(name, count);
      const script = scriptOf(command, root);
      return {
        name: count > 1 ? `${name} ${count}` : name,
        stage,
        folder: '',
        command,
        argv,
        junit,
        script,
        timeoutMinutes: timeoutMinutes ?? STAGE_MINUTES[stage],
      };
    });
  }

  private detected(): Check[] {
    const root = this.folder('', []);
    const ignoredRules = root
      .read('.gitignore')
      .split(/\r?\n/)
      .filter((rule) => /^[^#!\s]/.test(rule) && /\w/.test(rule));
    const isIgnored = globMatcher([
      ...ignoredRules,
      ...this.settings.workspace.excludePatterns,
      this.settings.checkpoint.directory,
    ]);
    const checks: Check[] = [];
    const visit = (folder: Folder): void => {
      const { folders, hasManifest } = this.listing(folder.absolute);
      if (hasManifest || folder === root) checks.push(...this.checksIn(folder));
      for (const name of folder.above.length < MAX_DEPTH ? folders : []) {
        const path = posix.join(folder.path, name);
        if (!isIgnored(path)) visit(this.folder(path, [folder, ...folder.above]));
      }
    };
    visit(root);
    return STAGES.flatMap((stage) => checks.filter((check) => check.stage === stage));
  }

  private checksIn(folder: Folder): Check[] {
    const checks: Check[] = [];
    for (const toolchain of TOOLCHAINS) {
      for (const { stage, argv, dependencies } of toolchain.detect(folder, this.settings)) {
        const isTaken = checks.some((check) => check.stage === stage);
        if (isTaken && toolchain === make) continue;
        const where = [isTaken && toolchain.name, folder.path].filter(Boolean).join(' in ');
        const command = showCommand(argv);
        const script = stage === 'install' ? undefined : scriptOf(command, folder);
        checks.push({
          name: where ? `${stage} (${where})` : stage,
          stage,
          folder: folder.path,
          command,
          argv,
          dependencies,
          script,
          timeoutMinutes: STAGE_MINUTES[stage],
        });
      }
    }
    return checks;
  }

  private folder(path: string, above: Folder[]): Folder {
    const absolute = join(this.workspace, path);
    const { names } = this.listing(absolute);
    const has = (name: string): boolean => names.includes(name);
    return {
      path,
      absolute,
      names,
      above,
      has,
      read: (name) => (has(name) || name.includes('/') ? (readIfThere(join(absolute, name)) ?? '') : ''),
    };
  }

  private listing(absolute: string): { names: string[]; folders: string[]; hasManifest: boolean } {
    try {
      const changedAt = statSync(absolute).ctimeMs;
      const known = this.listings.get(absolute);
      if (known?.changedAt === changedAt) return known;
      const entries = readdirSync(absolute, { withFileTypes: true });
      const names = entries.map(({ name }) => name).sort();
      const folders = entries
        .filter((entry) => entry.isDirectory() && !NO_PROJECTS.test(entry.name) && !ALWAYS_IGNORED.includes(entry.name))
        .map(({ name }) => name)
        .sort();
      const listing = {
        changedAt,
        names,
        folders,
        hasManifest: TOOLCHAINS.some(({ manifest }) => names.some((name) => manifest.test(name))),
      };
      // Clocks are coarse: a folder that changed just now may change again within the same tick.
      if (Date.now() - changedAt > 2000) this.listings.set(absolute, listing);
      return listing;
    } catch {
      return { names: [], folders: [], hasManifest: false };
    }
  }
}

function scriptOf(command: string, folder: Folder): Check['script'] {
  const script = TOOLCHAINS.map((toolchain) => toolchain.scriptOf?.(command, folder)).find(Boolean);
  return script && { file: posix.join(folder.path, script.file), text: script.text };
}
