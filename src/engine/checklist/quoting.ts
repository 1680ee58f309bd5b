// A task may quote a review or a log in a code block of its own kind. No box, option or permission is read from that.

export const QUOTE_LANGUAGE = 'quoted';

const OPENING = new RegExp(`^([ \\t]*)(\`{3,})${QUOTE_LANGUAGE}\\s*$`);

/** Takes such blocks out of a task's details. */
export function splitQuoted(written: string): { details: string; quoted: string } {
  if (!written.includes(`\`${QUOTE_LANGUAGE}`)) return { details: written, quoted: '' };
  const details: string[] = [];
  const quoted: string[] = [];
  let open: RegExpExecArray | null = null;
  for (const line of written.split('\n')) {
    const [, indent = '', fence] = open ?? [];
    if (fence === undefined) {
      open = OPENING.exec(line);
      if (!open) details.push(line);
    } else if (line.trim() === fence) open = null;
    else quoted.push(line.startsWith(indent) ? line.slice(indent.length) : line);
  }
  return { details: details.join('\n').trimEnd(), quoted: quoted.join('\n') };
}
