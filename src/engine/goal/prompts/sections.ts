import type { RunState } from '../../log/state.ts';
import type { Workspace } from '../../task/ports.ts';
import { fenced, joined } from '../../text/clean.ts';
import { listSome, plural } from '../../text/format.ts';
import type { Check } from '../../verify/checks.ts';
import { UNATTENDED_PERMISSIONS } from '../unattended.ts';

// Parts that the prompts of the planning phases and of the audit share.

const MAX_QUOTED_BYTES = 30_000;
const MAX_ENTRIES_LISTED = 60;

/** A file's text, or its path if it is long. Empty if there is no such file. */
export function fileSection(title: string, path: string, text: string | null): string {
  if (!text?.trim()) return '';
  if (Buffer.byteLength(text) > MAX_QUOTED_BYTES) return `## ${title}\n\nIt is too long to quote. Read all of ${path}.`;
  return `## ${title}\n\nThis is ${path}:\n\n${fenced(text)}`;
}

const ON_FAILING_CHECKS =
  'A test, a linter or a type checker that fails before the work begins blocks no task, so the plan need not mend it.';

const commandsOf = (checks: Check[]): string[] =>
  checks
    .filter(({ stage }) => stage !== 'install')
    .map(({ command, folder }) => (folder ? `${command} (in ${folder})` : command));

/** Its size and its top level, so that the prompt is as short for a large repository as for a small one. */
export function projectSection(head: Workspace, paths: string[]): string {
  const counts = new Map<string, number>();
  for (const path of paths) {
    const top = path.replace(/\/.*/s, '/');
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  const entries = [...counts].map(([name, count]) =>
    name.endsWith('/') ? `${name} (${plural(count, 'file')})` : name,
  );
  const commands = commandsOf(head.checks.detect());
  return joined([
    '## The project',
    paths.length === 0
      ? `${head.readingCopy.path} is empty, so the project has to be set up too.`
      : `${head.readingCopy.path} has ${plural(paths.length, 'file')}: ${listSome(entries, MAX_ENTRIES_LISTED)}.`,
    commands.length > 0
      ? `After each task the runner runs these checks: ${commands.join('; ')}. ${ON_FAILING_CHECKS}`
      : 'It has no checks yet. The runner finds them by itself once there is a usual manifest, such as a package.json with a "test" script, a pyproject.toml with pytest, a go.mod or a Cargo.toml.',
  ]);
}

export function personSection({ own, hints }: RunState): string {
  const paragraphs = [
    ...own.exchanges.flatMap(({ question, answer }) =>
      answer === null ? [] : `An earlier session asked:\n\n${fenced(question)}\n\nTheir answer:\n\n${fenced(answer)}`,
    ),
    ...hints.flatMap(({ task, text }) => (task === null ? `A hint:\n\n${fenced(text)}` : [])),
  ];
  return paragraphs.length > 0 ? joined(['## From the person who runs this plan', ...paragraphs]) : '';
}

export const failureSection = ({ own }: RunState): string =>
  own.failure
    ? `## The previous attempt failed\n\n${fenced(own.failure.message)}\n\nDo not repeat what went wrong.`
    : '';

export function unattendedLimits(head: Workspace): string {
  const commands = commandsOf(head.checks.detect());
  const onVerify =
    commands.length === 0
      ? 'The project has no checks yet, so give no task a `verify`.'
      : `So \`verify\` may only be one of the checks (${commands.join('; ')}), with paths after it or without, or one ` +
        'script that the project already has, such as `npm run e2e` or `make check`. It takes no flags and no shell ' +
        'syntax. If in doubt, leave it out.';
  return `No person will read these tasks before they run. ${onVerify} \`allow\` may hold only ${UNATTENDED_PERMISSIONS.join(', ')}.`;
}
