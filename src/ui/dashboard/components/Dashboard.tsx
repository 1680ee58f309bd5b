import { type ReactElement, useEffect } from 'react';
import { useRunUpdates } from '../hooks/use-run-updates.ts';
import { screenKindOf, windowTitleOf } from '../screen.ts';
import { Screen, type ScreenProps } from './Screen.tsx';

interface Props extends Omit<ScreenProps, 'kind'> {
  readonly onWindowTitle: (title: string) => void;
}

/** The root of the tree. */
export function Dashboard({ onWindowTitle, ...screenProps }: Props): ReactElement {
  const { source, preview, title } = screenProps;
  useRunUpdates(source);
  const kind = screenKindOf(source.state, preview);
  const windowTitle = windowTitleOf(source.state, kind, title);
  useEffect(() => onWindowTitle(windowTitle), [onWindowTitle, windowTitle]);

  // A new screen starts afresh, so that a question about the last one cannot be answered on it.
  return <Screen key={`${kind} ${source.state.launch?.id}`} kind={kind} {...screenProps} />;
}
