/** An echo is known by this many of the prompt's last letters and digits. */
const ENDING_LENGTH = 80;
const MAX_SEARCHED_CHARACTERS = 1000;

/**
 * How many of `rows` it takes to get past the last echo of the prompt; 0 if there is none. Only letters and digits
 * are compared, so the echo may be wrapped, indented or framed in any way.
 */
export function rowsThroughEcho(rows: string[], prompt: string): number {
  const ending = lettersAndDigits(prompt.slice(-MAX_SEARCHED_CHARACTERS)).slice(-ENDING_LENGTH);
  const parts = rows.map(lettersAndDigits);
  const start = parts.join('').lastIndexOf(ending);
  if (ending === '' || start === -1) return 0;
  let count = 0;
  for (let length = 0; length < start + ending.length; count++) length += parts[count]?.length ?? 0;
  return count;
}

export function afterEcho(text: string, prompt: string): string {
  const rows = text.split('\n');
  return rows.slice(rowsThroughEcho(rows, prompt)).join('\n');
}

const lettersAndDigits = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');
