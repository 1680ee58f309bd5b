import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { Model } from '../model.ts';
import { TaskList } from './TaskList.tsx';
import { ViewPane } from './ViewPane.tsx';

export function Body({ model }: { readonly model: Model }): ReactElement {
  const { listWidth, viewWidth } = model.layout;
  return (
    <Box>
      {listWidth > 0 && <TaskList model={model} />}
      {viewWidth > 0 && <ViewPane model={model} />}
    </Box>
  );
}
