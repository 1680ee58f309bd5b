import { type Document, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { messageOf, UserError } from '../errors.ts';
import { anyOf } from './patterns.ts';
import { syntaxError } from './syntax-error.ts';
import { MAX_SECONDS, withinTimeLimit } from './time-limit.ts';

const INDENTATION = 'the indentation does not match the lines around it';
const NEEDS_QUOTES = 'the value starts with a character that YAML reserves. Put it in quotes';

const PROBLEMS: Record<string, string> = {
  BAD_INDENT: `${INDENTATION}, or a bracket before it is not closed`,
  TAB_AS_INDENT: 'it is indented with a tab. Use spaces',
  DUPLICATE_KEY: 'this setting is given twice',
  BLOCK_AS_IMPLICIT_KEY: 'the next line is indented too far, or this value has a colon and needs quotes',
  MULTILINE_IMPLICIT_KEY: 'a colon and a space must follow the name',
  MISSING_CHAR: 'something is missing, such as a closing quote, a comma, or a colon and a space',
  BAD_DQ_ESCAPE: 'a backslash in double quotes must be written twice. Use single quotes',
  BAD_SCALAR_START: NEEDS_QUOTES,
  BAD_ALIAS: NEEDS_QUOTES,
  MULTIPLE_DOCS: 'a line of dashes starts a second document. Delete it',
  UNEXPECTED_TOKEN: `something stands where it cannot. Perhaps a value needs quotes, or ${INDENTATION}`,
};

/** YAML would take these for part of a name or a value, and so misread the file without a word. */
const PASTED_CHARACTER = anyOf(/^ *(?:- )?[\w.]*:?[ \t]*[\xa0\u2007\u202f\u200b]/m, /^ *(?:- |[\w.]+: +)[“‘]|^```/);

export function parseUsersYaml(source: string, path: string): unknown {
  // A CR alone ends a line too.
  const text = source.replace(/^\ufeff/, '').replace(/\r(?!\n)/g, '\n');
  const place = { path, language: 'YAML', text };
  const pasted = PASTED_CHARACTER.exec(text);
  if (pasted) throw syntaxError({ ...place, offset: pasted.index });
  const read = readYaml(text, { merge: true }, keepIdsAsText);
  if ('content' in read) return read.content;
  const { problem, code = '', offset } = read;
  if (offset === undefined) throw new UserError(`${path} is not valid YAML: ${problem}.`);
  throw syntaxError({ ...place, offset: Math.min(offset, text.trimEnd().length) }, PROBLEMS[code]);
}

type YamlOptions = Parameters<typeof parseDocument>[1];
const MAX_DEPTH = 40;
const MAX_ALIASES = 1000;

/** Whatever `text` holds, this is quick and does not throw. `code` is the parser's name for the problem. */
export function readYaml(
  text: string,
  options: YamlOptions = {},
  adjust?: (document: Document) => void,
): { content: unknown } | { problem: string; code?: string; offset?: number } {
  const read = (): ReturnType<typeof readYaml> => {
    const document = parseDocument(text, { prettyErrors: false, logLevel: 'error', ...options });
    const [error] = document.errors;
    if (error?.code === 'RESOURCE_EXHAUSTION') return { problem: TOO_DEEP };
    if (error) return { problem: error.message, code: error.code, offset: error.pos[0] };
    const offset = firstUnknownAlias(document);
    if (offset !== undefined) return { problem: NEEDS_QUOTES, code: 'BAD_ALIAS', offset };
    adjust?.(document);
    const content: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return isDeeperThan(content, MAX_DEPTH) ? { problem: TOO_DEEP } : { content };
  };
  try {
    return withinTimeLimit(read, () => new Error(`it takes over ${MAX_SECONDS} seconds to read. Make it smaller`));
  } catch (error) {
    return { problem: error instanceof RangeError ? TOO_DEEP : messageOf(error) };
  }
}

const TOO_DEEP = `it nests more than ${MAX_DEPTH} levels deep, or holds itself`;

/** A glob such as `*.js` reads as an alias. Returns where it stands. */
function firstUnknownAlias(document: Document): number | undefined {
  const anchors = new Set<string | undefined>();
  let offset: number | undefined;
  visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, { source, range }) {
      if (!anchors.has(source)) offset ??= range?.[0];
    },
  });
  return offset;
}

const isDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((child) => isDeeperThan(child, levels - 1)));

/** YAML would read the task ids in `after: [1.10, 007]` as the numbers 1.1 and 7. */
export function keepIdsAsText(document: Document): void {
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || key.value !== 'after') return;
      for (const id of isSeq(value) ? value.items : [value]) {
        if (isScalar(id) && typeof id.value === 'number') id.value = id.source;
      }
    },
  });
}
