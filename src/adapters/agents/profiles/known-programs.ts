import { basename } from 'node:path';
import type { Environment } from '../../process/child.ts';
import { xdgFolder } from '../../sandbox/home-folders.ts';
import type { AgentFiles } from '../../sandbox/sandbox.ts';
import { agy } from './agy.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { inHome } from './command-line.ts';
import { gemini } from './gemini.ts';

/** The folders of the programs that the manual names for ACP, by a word of their command. */
const KNOWN: [RegExp, (environment: Environment) => AgentFiles][] = [
  [/^opencode\b/, (environment) => ({ folders: xdgFolders(environment, 'opencode') })],
  [/^goose\b/, (environment) => ({ folders: xdgFolders(environment, 'goose') })],
  [/^copilot\b/, (environment) => ({ folders: [environment.COPILOT_HOME ?? inHome(environment, '.copilot')] })],
  [/^qwen\b/, (environment) => ({ folders: [inHome(environment, '.qwen')] })],
  [
    /^cursor-agent\b/,
    (environment) => ({
      folders: [inHome(environment, '.cursor'), xdgFolder(environment, 'CONFIG', 'cursor')],
      files: [xdgFolder(environment, 'DATA', 'cursor-agent')],
    }),
  ],
  [
    /^kiro-cli\b/,
    (environment) => ({
      folders: [inHome(environment, '.kiro')],
      files: [xdgFolder(environment, 'DATA', 'kiro-cli'), inHome(environment, 'Library/Application Support/kiro-cli')],
    }),
  ],
  [/^codex\b/, codex.ownFiles],
  [/^claude\b/, claude.ownFiles],
  [/^gemini\b/, gemini.ownFiles],
  [/^agy(\.\w+)?$/, agy.ownFiles],
];

const xdgFolders = (environment: Environment, name: string): string[] =>
  (['CONFIG', 'DATA', 'STATE'] as const).map((kind) => xdgFolder(environment, kind, name));

/** For an agent with no profile of its own. `command` may start it through another program, such as `npx`. */
export function filesOfKnownProgram(command: string[], environment: Environment): AgentFiles {
  const found = command.flatMap((word) => KNOWN.filter(([name]) => name.test(basename(word))));
  return found[0]?.[1](environment) ?? { folders: [] };
}
