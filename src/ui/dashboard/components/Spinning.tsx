import { Box, Text } from 'ink';
import type { ReactElement } from 'react';
import { truncate } from '../../text/fit.ts';
import { Line } from './Frame.tsx';

export const SPINNER_WIDTH = 2;
export const SPINNER_AT_REST = '⊶';

interface Props {
  readonly children: string;
  readonly width: number;
}

/** A row that begins with a spinner. `spinner-cell.tsx` turns it. */
export function Spinning({ children, width }: Props): ReactElement {
  return (
    <Box>
      <Box width={SPINNER_WIDTH}>
        <Text color="cyan">{SPINNER_AT_REST}</Text>
      </Box>
      <Line>{truncate(children, width - SPINNER_WIDTH)}</Line>
    </Box>
  );
}
