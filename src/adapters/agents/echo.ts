const significant = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');

/**
 * How many of `rows` it takes to get past the last echo of the prompt; 0 if there is none. Only letters and digits
 * are compared, so the echo may be wrapped, indented or framed in any way.
 */
export function rowsThroughEcho(rows: string[], prompt: string): number {
  const ending = significant(prompt.slice(-1000)).slice(-80);
  const parts = rows.map(significant);
  const start = ending === '' ? -1 : parts.join('').lastIndexOf(ending);
  if (start === -1) return 0;
  let length = 0;
  return (
    1 +
    parts.findIndex((part) => {
      length += part.length;
      return length >= start + ending.length;
    })
  );
}

export function afterEcho(text: string, prompt: string): string {
  const rows = text.split('\n');
  return rows.slice(rowsThroughEcho(rows, prompt)).join('\n');
}
