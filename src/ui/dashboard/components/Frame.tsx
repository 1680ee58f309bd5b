import { Box } from 'ink';
import type { ReactElement } from 'react';
import { cut, fit, widthOf } from '../../text/fit.ts';
import { dim } from '../../text/style.ts';
import { Lines } from './Line.tsx';

interface Props {
  readonly title: string;
  /** Written into the bottom border. */
  readonly caption: string;
  readonly rows: readonly string[];
  readonly width: number;
  readonly height: number;
  /** Two panes share the border between them, which the right one draws. */
  readonly side: 'left' | 'right' | 'alone';
}

const CORNERS = { left: ['╭', '', '╰', ''], right: ['┬', '╮', '┴', '╯'], alone: ['╭', '╮', '╰', '╯'] };

/** A bordered pane. Ink's own borders cannot hold a title. */
export function Frame({ title, caption, rows, width, height, side }: Props): ReactElement {
  const [topLeft = '', topRight = '', bottomLeft = '', bottomRight = ''] = CORNERS[side];
  const border = (from: string, text: string, to: string): string => {
    const label = text === '' ? '' : ` ${cut(text, width - 2)} `;
    return `${dim(`${from}─`)}${label}${dim('─'.repeat(Math.max(0, width + 1 - widthOf(label))) + to)}`;
  };
  const body = Array.from(
    { length: height },
    (_, index) => `${dim('│')} ${fit(rows[index] ?? '', width)} ${side === 'left' ? '' : dim('│')}`,
  );
  return (
    <Box flexDirection="column" flexShrink={0} width={width + (side === 'left' ? 3 : 4)}>
      <Lines rows={[border(topLeft, title, topRight), ...body, border(bottomLeft, caption, bottomRight)]} />
    </Box>
  );
}
