import { Box } from 'ink';
import type { ReactElement } from 'react';
import { truncate, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim } from '../../text/style.ts';
import type { Hint } from '../keys.ts';
import { Line } from './Line.tsx';

/** Help and quit come last, and stay however narrow the screen is. */
const HINTS_THAT_STAY = 2;

interface Props {
  readonly hints: readonly Hint[];
  readonly width: number;
}

export function Footer({ hints, width }: Props): ReactElement {
  const texts = hints.map(({ key, meaning }) => `${bold(cyan(key))} ${dim(meaning)}`);
  const gap = widthOf(texts.join('   ')) <= width ? '   ' : '  ';
  const first = texts.slice(0, -HINTS_THAT_STAY);
  const last = texts.slice(-HINTS_THAT_STAY);
  while (first.length > 1 && widthOf([...first, ...last].join(gap)) > width) first.pop();
  return (
    <Box paddingLeft={1}>
      <Line>{truncate([...first, ...last].join(gap), width)}</Line>
    </Box>
  );
}
