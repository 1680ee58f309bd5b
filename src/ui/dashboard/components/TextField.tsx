import { Box } from 'ink';
import type { ReactElement } from 'react';
import { printable, truncate, widthOf } from '../../text/fit.ts';
import { bold, cyan, inverse, yellow } from '../../text/style.ts';
import type { Draft } from '../hooks/use-field.ts';
import { Line } from './Frame.tsx';

const PROMPT = '> ';
/** So much of what follows the cursor stays in view. */
const LOOK_AHEAD = 10;

interface Props {
  readonly label: string;
  readonly draft: Draft;
  readonly width: number;
}

/** Takes the place of the two rows of activity. A long text scrolls sideways with its cursor. */
export function TextField({ label, draft, width }: Props): ReactElement {
  const [underCursor = ' ', ...rest] = onOneRow(draft.after.slice(0, width));
  const room = Math.max(1, width - PROMPT.length - 2 - Math.min(rest.length, LOOK_AHEAD));
  const before = onOneRow(draft.before.slice(-room));
  while (widthOf(before.join('')) > room) before.shift();
  return (
    <Box flexDirection="column" paddingLeft={1}>
      <Line>{truncate(bold(yellow(printable(label))), width)}</Line>
      <Line>{truncate(cyan(PROMPT) + before.join('') + inverse(underCursor) + rest.join(''), width)}</Line>
    </Box>
  );
}

const onOneRow = (text: string): string[] => [...printable(text.replaceAll('\n', ' '))];
