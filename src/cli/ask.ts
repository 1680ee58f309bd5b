import { createInterface } from 'node:readline/promises';
import { plainText } from '../engine/text/clean.ts';

/** A line from the person at the terminal. Empty if they press Ctrl+C or Ctrl+D. */
export async function ask(question: string): Promise<string> {
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question(plainText(question)).catch(() => ''), closed]);
  prompt.close();
  return answer.trim();
}

export const askYesOrNo = async (question: string): Promise<boolean> => /^y/i.test(await ask(`${question} [y/N] `));
