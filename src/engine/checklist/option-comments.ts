import QuickLRU from 'quick-lru';
import { describeProblems } from '../config/problems.ts';
import { withQuotedNumbersRead } from '../config/quoted-numbers.ts';
import { taskOptionsSchema, type WrittenOptions } from '../config/task-options.ts';
import { UserError } from '../errors.ts';
import { keepIdsAsText, readYaml } from '../text/yaml.ts';

// Code spans come first, so that a comment quoted in backticks is passed over.
const SPAN_OR_COMMENT = /(`{1,4})[^`\n]+\1|[ \t]?<!--((?:(?!<!--)[\s\S])*?)(-->|$)/g;
const RUNNER = /^\s*runner\b:?(?![\w-])/i;
const MAX_CHARACTERS = 10_000;
/** A checklist is read again after each mark, and YAML is the slowest part of that. */
const parsed = new QuickLRU<string, WrittenOptions>({ maxSize: 10_000 });

/** A task's line without its comments. */
export const withoutComments = (text: string): string =>
  text.includes('<!--')
    ? text.replace(SPAN_OR_COMMENT, (whole, _span, body, close) => (close || RUNNER.test(body ?? '') ? '' : whole))
    : text;

/** The options in the `<!-- runner … -->` comments of `text`. `where` names the place for an error. */
export function readOptionComments(text: string, where: string): WrittenOptions[] {
  if (!text.includes('<!--')) return [];
  return [...text.matchAll(SPAN_OR_COMMENT)]
    .filter(([, , body]) => RUNNER.test(body ?? ''))
    .map(([, , body = '', close]) => {
      if (!close) throw new UserError(`${where}: the runner comment is never closed. End it with -->.`);
      const options = parsed.get(body) ?? parseOptions(body.replace(RUNNER, '').replaceAll('\xa0', ' ').trim(), where);
      parsed.set(body, options);
      return options;
    });
}

function parseOptions(body: string, where: string): WrittenOptions {
  if (body.length > MAX_CHARACTERS) {
    throw new UserError(
      `${where}: the runner comment is over ${MAX_CHARACTERS} characters. Move the command to a script.`,
    );
  }
  const read = readYaml(body.startsWith('{') ? body : `{ ${body} }`, {}, keepIdsAsText);
  if ('problem' in read) {
    throw new UserError(
      `${where}: the runner comment is not valid YAML (${read.problem}). Write it like ` +
        '<!-- runner allow: [docs], verify: "npm run e2e" -->, with quotes around a value that has a comma, colon, bracket or star.',
    );
  }
  const written = withQuotedNumbersRead(taskOptionsSchema, read.content);
  const result = taskOptionsSchema.safeParse(written);
  if (result.success) return result.data;
  throw new UserError(
    `${where}: in the runner comment, ${describeProblems(result.error, taskOptionsSchema, written).join('; ')}`,
  );
}
