import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { UserError } from '../errors.ts';
import { syntaxError } from './syntax-error.ts';

const MAX_DEPTH = 40;

const PROBLEMS: Record<string, string> = {
  InvalidSymbol: 'a name or a text lacks its double quotes',
  InvalidNumberFormat: 'a number is written wrongly',
  PropertyNameExpected: 'a name in double quotes should come here',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing, here or on the line before',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'the file should have ended before this',
  UnexpectedEndOfComment: 'a comment is never closed',
  UnexpectedEndOfString: 'a closing quote is missing',
  InvalidEscapeCharacter: 'a backslash must be written twice',
  InvalidUnicode: 'a backslash must be written twice',
  InvalidCharacter: 'a text holds a tab or another control character',
};

/** A user's JSON, which may have comments, trailing commas and a byte order mark. */
export function parseUsersJson(source: string, path: string): unknown {
  const text = source.replace(/^\ufeff/, '');
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_DEPTH) throw new UserError(`${path} nests too deeply: more than ${MAX_DEPTH} levels.`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });

  const errors: ParseError[] = [];
  const content: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return content;
  throw syntaxError({ path, language: 'JSON', text, offset: first.offset }, PROBLEMS[printParseErrorCode(first.error)]);
}
