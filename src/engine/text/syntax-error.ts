import { UserError } from '../errors.ts';
import { oneLine } from './clean.ts';
import { maskAssignments } from './secret-names.ts';

export interface Place {
  path: string;
  language: string;
  text: string;
  offset: number;
}

/** What gets into a file by being pasted from a chat or a page, and that a parser describes badly. */
const PASTED = [
  {
    pattern: /^\s*(?:```|~~~)/,
    problem: 'a code fence was pasted along with the content. Delete the lines of backticks',
  },
  {
    pattern: /[\xa0\u2007\u202f]/,
    problem: 'it has a no-break space, which looks like an ordinary one. Type the spaces again',
  },
  { pattern: /[\u200b-\u200d\u2060\ufeff]/, problem: 'it has an invisible character. Type the line again' },
  { pattern: /[“”‘’]/, problem: 'it has curly quotes. Type straight ones' },
];

/** An error that shows the line. `problem` is in plain words, and is used unless the line shows a likelier cause. */
export function syntaxError({ path, language, text, offset }: Place, problem = 'it cannot be read'): UserError {
  const linesBefore = text.slice(0, offset).split(/\r\n?|\n/);
  const startOfLine = linesBefore.at(-1) ?? '';
  const [restOfLine = ''] = text.slice(offset, offset + 200).split(/[\r\n]/);
  const line = startOfLine.slice(-60) + restOfLine;
  const cause = PASTED.find(({ pattern }) => pattern.test(line))?.problem ?? problem;
  const number = linesBefore.length;
  return new UserError(
    `${path} is not valid ${language} at line ${number}: ${cause}.\n  ${number} | ${oneLine(maskAssignments(line), 120)}`,
  );
}
