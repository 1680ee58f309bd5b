import { Box, Text, Transform } from 'ink';
import type { ReactElement } from 'react';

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
