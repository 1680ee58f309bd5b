import type { Settings } from '../config/schema.ts';
import type { RunState } from '../log/state.ts';
import type { Dialect } from './formats/format.ts';

/** How the checklist of this run is read. A run that the first release began goes on box by box. */
export const dialectOf = ({ checklist }: Settings, { started, annotated }: RunState): Dialect => ({
  ...checklist,
  unit: started?.readsUnits === false ? 'box' : checklist.unit,
  annotated,
});
