import { type Document, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { messageOf, UserError } from '../errors.ts';
import { anyOf } from './patterns.ts';
import { syntaxError } from './syntax-error.ts';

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
  const document = parseDocument(text, { merge: true, prettyErrors: false });
  const [error] = document.errors;
  if (error)
    throw syntaxError({ ...place, offset: Math.min(error.pos[0], text.trimEnd().length) }, PROBLEMS[error.code]);
  keepIdsAsText(document);
  try {
    return document.toJS();
  } catch (fault) {
    const alias = /(?<=[:[,-] *)\*/.exec(text);
    if (alias && /Unresolved alias/.test(messageOf(fault)))
      throw syntaxError({ ...place, offset: alias.index }, NEEDS_QUOTES);
    throw new UserError(`${path} is not valid YAML: ${messageOf(fault)}.`);
  }
}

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
