import { Box, Text } from 'ink';
import Spinner from 'ink-spinner';
import type { ReactElement } from 'react';
import { truncate } from '../../text/fit.ts';
import { Line } from './Line.tsx';

export const SPINNER_WIDTH = 2;

interface Props {
  readonly children: string;
  readonly width: number;
}

/** A row that begins with a spinner. Each step of it costs a frame, so its type is one of the slowest. */
export function Spinning({ children, width }: Props): ReactElement {
  return (
    <Box>
      <Box width={SPINNER_WIDTH}>
        <Text color="cyan">
          <Spinner type="toggle" />
        </Text>
      </Box>
      <Line>{truncate(children, width - SPINNER_WIDTH)}</Line>
    </Box>
  );
}
