// What a command really runs: the scripts of a package.json, and the recipes of a Makefile.

import { parse } from 'jsonc-parser';
import { escapeRegExp } from '../text/clean.ts';

/** Scripts may call each other in a circle. */
const MAX_SCRIPT_DEPTH = 8;
const RUNS_SCRIPT = /\b(?:npm|pnpm|yarn|bun)(?: -s| --silent)?(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)/g;
const RUNS_TARGET = /(?:\bmake|\$\(MAKE\)) (?:-s )?([\w-]+)/g;

/** `command` with each script that it calls written out. Null if it calls none. */
export function withPackageScripts(command: string, manifest: string): string | null {
  const scripts: Record<string, unknown> = parse(manifest)?.scripts ?? {};
  const expand = (text: string, depth: number): string =>
    text.replace(RUNS_SCRIPT, (whole, name: string) => {
      // `bun test` is bun's own runner, not the script.
      if (!Object.hasOwn(scripts, name) || depth > MAX_SCRIPT_DEPTH || whole === 'bun test') return whole;
      const steps = [`pre${name}`, name, `post${name}`].filter((step) => step in scripts);
      return steps.map((step) => expand(String(scripts[step]), depth + 1)).join(' && ');
    });
  const text = expand(command, 0);
  return text === command ? null : text;
}

/** The rules of the targets that `command` makes, and of those that they need. Null if it makes none. */
export function makeRulesOf(command: string, makefile: string): string | null {
  const targetsIn = (text: string): string[] => [...text.matchAll(RUNS_TARGET)].map(([, target = '']) => target);
  const targets = new Set(targetsIn(command));
  const rules: string[] = [];
  for (const target of targets) {
    const rule = ruleOf(makefile, target);
    if (rule === null) continue;
    rules.push(rule.trim());
    const [prerequisites = ''] = rule.split('\n');
    for (const other of [...prerequisites.split(/\s+/).filter(Boolean), ...targetsIn(rule)]) targets.add(other);
  }
  return rules.length > 0 ? rules.join('\n') : null;
}

/** A target's prerequisites and recipe, a line each, without comments, indentation and `@`. */
function ruleOf(makefile: string, target: string): string | null {
  const rule = new RegExp(`^${escapeRegExp(target)}\\s*:(?!=)(.*(?:\\r?\\n\\t.*)*)`, 'm').exec(makefile)?.[1];
  return rule?.replace(/#.*/g, '').replace(/^[ \t]*@?/gm, '') ?? null;
}
