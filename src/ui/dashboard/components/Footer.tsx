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
  const shown = [...hints];
  const rowWith = (gap: string): string =>
    shown.map(({ key, meaning }) => `${bold(cyan(key))} ${dim(meaning)}`).join(gap);
  const gap = widthOf(rowWith('   ')) <= width ? '   ' : '  ';
  while (shown.length > HINTS_THAT_STAY + 1 && widthOf(rowWith(gap)) > width) {
    const minor = shown.findLastIndex(({ isMinor }) => isMinor);
    shown.splice(minor === -1 ? -HINTS_THAT_STAY - 1 : minor, 1);
  }
  return (
    <Box paddingLeft={1}>
      <Line>{truncate(rowWith(gap), width)}</Line>
    </Box>
  );
}
