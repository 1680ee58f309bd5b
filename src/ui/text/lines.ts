import { plainText } from '../../engine/text/clean.ts';

/** Other people's text as lines, without anything that a terminal would act on. */
export const linesOf = (text: string): string[] => plainText(text).trimEnd().split('\n');

/** The blocks that have any lines, with an empty line between them. */
export const joinBlocks = (blocks: string[][]): string[] =>
  blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ['', ...block]));
