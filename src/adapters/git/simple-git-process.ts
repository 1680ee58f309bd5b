// simple-git passes on no spawn option but `uid` and `gid`, never shows its child, and waits 50 ms after a command that
// prints nothing. Its own plugins can mend all three, but the place where they are registered is not public.

import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { SimpleGit } from 'simple-git';
import { isWindows } from '../process/platform.ts';

interface Spawned {
  spawned: ChildProcess;
  close(exitCode: number | null): void;
}

interface Plugins {
  append(type: 'spawn.options', action: (options: SpawnOptions) => SpawnOptions): void;
  append(type: 'spawn.after', action: (data: undefined, context: Spawned) => void): void;
}

/** Starts git in a process group of its own, so that the terminal's Ctrl+C reaches only the runner. */
export function inOwnProcessGroup(git: SimpleGit, onSpawn: (child: ChildProcess) => void): SimpleGit {
  const plugins = (git as unknown as { _plugins: Plugins })._plugins;
  plugins.append('spawn.options', (options) => ({ ...options, detached: !isWindows }));
  plugins.append('spawn.after', (_, { spawned, close }) => {
    spawned.on('close', close);
    onSpawn(spawned);
  });
  return git;
}
