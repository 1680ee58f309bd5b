import { Box, Text, Transform } from 'ink';
import type { ReactElement } from 'react';
import { fit, truncate, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim } from '../../text/style.ts';
import type { Hint } from '../keys.ts';

/**
 * One row that is already cut to size. Ink remembers every string that it has measured and never forgets one, so a
 * night of fresh rows would fill the memory. It measures only the dot here.
 */
export function Line({ children }: { readonly children: string }): ReactElement {
  return (
    <Box height={1} flexShrink={0}>
      <Transform transform={() => children}>
        <Text>.</Text>
      </Transform>
    </Box>
  );
}

interface FrameProps {
  readonly title: string;
  /** Written into the bottom border. */
  readonly caption: string;
  readonly rows: readonly string[];
  /** The size inside the borders and their padding. */
  readonly width: number;
  readonly height: number;
  /** Two panes share the border between them, which the right one draws. */
  readonly side: 'left' | 'right' | 'alone';
}

const BORDERS = {
  left: { topLeft: '╭', topRight: '', right: '', bottomLeft: '╰', bottomRight: '' },
  right: { topLeft: '┬', topRight: '╮', right: '│', bottomLeft: '┴', bottomRight: '╯' },
  alone: { topLeft: '╭', topRight: '╮', right: '│', bottomLeft: '╰', bottomRight: '╯' },
};

/** A bordered pane. Ink's own borders cannot hold a title. */
export function Frame({ title, caption, rows, width, height, side }: FrameProps): ReactElement {
  const { topLeft, topRight, right, bottomLeft, bottomRight } = BORDERS[side];
  const top = horizontalBorder(topLeft, title, topRight, width);
  const leftEdge = `${dim('│')} `;
  const rightEdge = ` ${dim(right)}`;
  return (
    <Box flexDirection="column" flexShrink={0} width={widthOf(top)}>
      <Line>{top}</Line>
      {Array.from({ length: height }, (_, index) => (
        <Line key={index}>{leftEdge + fit(rows[index] ?? '', width) + rightEdge}</Line>
      ))}
      <Line>{horizontalBorder(bottomLeft, caption, bottomRight, width)}</Line>
    </Box>
  );
}

function horizontalBorder(leftCorner: string, text: string, rightCorner: string, width: number): string {
  const label = text === '' ? '' : ` ${truncate(text, width - 2)} `;
  const rest = '─'.repeat(Math.max(0, width + 1 - widthOf(label)));
  return dim(`${leftCorner}─`) + label + dim(rest + rightCorner);
}

/** Help and quit come last, and stay however narrow the screen is. */
const HINTS_THAT_STAY = 2;

interface FooterProps {
  readonly hints: readonly Hint[];
  readonly width: number;
}

export function Footer({ hints, width }: FooterProps): ReactElement {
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
