import { posix } from 'node:path';
import { anyOf } from '../../../engine/text/patterns.ts';
import type { CiStep } from './workflows.ts';

/** One command of a step of CI. */
export interface CiCommand {
  text: string;
  /** From the top of the repository. */
  folder: string;
  /** It may run only under a condition, or in a job that deploys. */
  isOffLimits: boolean;
}

const OPENS_BLOCK = /^(?:if|for|while|until|case|function)\b|\{$/;
const CLOSES_BLOCK = /^(?:fi|done|esac|\})(?!\S)/;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1.*\n[\s\S]*?^\s*\2$/gm;
/** A quoted text or a test in double brackets, which is kept whole, or what stands between two commands. */
const QUOTED_OR_SEPARATOR = /\[\[ .{0,500}? \]\]|"(?:[^"\\]|\\.)*"|'[^']*'|\$\{\{.*?\}\}|(?<!\S)#.*|\\;|(&&|;|\n)/g;

/** What only readies CI's machine, or tells of it. */
const PREPARATION = anyOf(
  /^(?:\w+=\S*$|(?:if|for|while|until|case|function|fi|done|esac)\b|[{}[]|\S+\(\))/,
  /^(?:echo|printf|export|set|source|\.|exit|true|env|pwd|ls|cat|mkdir|cp|mv|rm|ln|chmod|touch|tar|unzip|sleep|which|wget)(?!\S)|^curl .*(?:\||\s-\w*[oO]\b)/,
  /^(?:sudo )?(?:apt|apk |yum |dnf |brew |choco |corepack |rustup |git (?:config|fetch|clone|checkout|submodule|log)\b)/,
  /^(?:\S*python\S* -m )?(?:npm|pnpm|yarn|bun|pip3?|pipx|uv(?: pip| tool| python)?|poetry|pdm|pipenv|gem|bundle|composer|go(?: mod)?|cargo|dotnet|npx playwright)(?: (?:ci|i|add|install|sync|config|download|fetch|restore|venv|env|ls|list)\b| --[\w-]+$|$)/,
  /^(?:nvm|fnm|pyenv|rbenv|asdf) (?!exec|run)|>> *"?\$\{?GITHUB_(?:PATH|ENV)\b|^\(?npm(?: -[\w-]+)* (?:ls|rm|uninstall)\b/,
  /^\S*python\S* -m venv|\s--version$|^\S+ (?:-V|version)$|^(?:node|npm|ruby|php) -v$/,
);

/** Those that do more than prepare. */
export function commandsOf(step: CiStep): CiCommand[] {
  const commands: CiCommand[] = [];
  let folder = posix.join(step.folder.replace(/^\$\{\{\s*github\.workspace\s*\}\}/, '.'), '.');
  let depth = 0;
  for (const part of splitCommands(step.text.replace(/\\\n/g, ' ').replace(HERE_DOCUMENT, ''))) {
    const text = part
      .replace(/^(?:then|else|do)\b/, '')
      .replace(/\s+/g, ' ')
      .trim();
    if (OPENS_BLOCK.test(text)) depth++;
    if (CLOSES_BLOCK.test(text)) depth--;
    const target = /^cd (["']?)(.+)\1$/.exec(text)?.[2];
    if (target !== undefined) folder = posix.join(folder, target, '.');
    else if (text !== '' && !PREPARATION.test(text))
      commands.push({ text, folder, isOffLimits: step.isOfDeployment || depth > 0 });
  }
  return commands;
}

/** Without comments. */
export function splitCommands(script: string): string[] {
  const marked = script.replace(QUOTED_OR_SEPARATOR, (whole, separator) =>
    separator || whole.startsWith('#') ? '\0' : whole,
  );
  return marked.split('\0').flatMap((part) => part.trim() || []);
}
