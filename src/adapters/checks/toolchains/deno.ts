import { parse } from 'jsonc-parser';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';
import { doTestsMention } from './usual-tests.ts';

interface Config {
  tasks?: Record<string, string | { command?: string }>;
  lint?: object;
  workspace?: unknown;
}

const configFileOf = (folder: Folder): string | undefined => ['deno.json', 'deno.jsonc'].find(folder.has);
const configOf = (folder: Folder): Config => parse(folder.read(configFileOf(folder) ?? '')) ?? {};

function taskOf(folder: Folder, name: string): string | undefined {
  const task = configOf(folder).tasks?.[name];
  return typeof task === 'string' ? task : task?.command;
}

export const deno: Toolchain = {
  name: 'deno',
  manifest: /^deno\.jsonc?$/,
  yieldsTo: ['node', 'make'],
  detect(folder) {
    // A package of an npm project may have a deno.json only to be published.
    const isCoveredFromAbove = folder.above.some((above) => configFileOf(above) || above.has('package.json'));
    const isProject = configFileOf(folder) !== undefined || (folder.path === '' && doTestsMention(folder, 'Deno.test'));
    if (isCoveredFromAbove || !isProject) return [];
    const task = taskOf(folder, 'test');
    const hasUsableTask = task !== undefined && !task.includes('--watch');
    const checks: CheckDraft[] = [];
    if (taskOf(folder, 'build')) checks.push({ stage: 'build', argv: ['deno', 'task', 'build'] });
    if (hasUsableTask) checks.push({ stage: 'test', argv: ['deno', 'task', 'test'] });
    else {
      // Types are checked apart, so that a type error that was there before does not keep the tests from running.
      checks.push({ stage: 'test', argv: ['deno', 'test', '--allow-all', '--no-check'] });
      checks.push({ stage: 'lint', name: 'typecheck', argv: ['deno', 'check', '.'] });
    }
    if (configOf(folder).lint) checks.push({ stage: 'lint', argv: ['deno', 'lint'] });
    return checks;
  },

  scriptOf(command, folder) {
    const file = configFileOf(folder);
    const text = taskOf(folder, /^deno task (\S+)$/.exec(command)?.[1] ?? '');
    return file && text !== undefined ? { file, text } : undefined;
  },
};
