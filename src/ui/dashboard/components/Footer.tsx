import type { ReactElement } from 'react';
import { cut, widthOf } from '../../text/fit.ts';
import { bold, cyan, dim } from '../../text/style.ts';
import { applicable } from '../keys.ts';
import type { Model } from '../model.ts';
import { Line } from './Line.tsx';

export function Footer({ model }: { readonly model: Model }): ReactElement {
  const hints = hintsOf(model).map(([label, word]) => `${bold(cyan(label))} ${dim(word)}`);
  const width = model.size.columns - 2;
  const gap = widthOf(hints.join('   ')) <= width ? '   ' : '  ';
  // Help and quit, the last two, always stay.
  while (hints.length > 3 && widthOf(hints.join(gap)) > width) hints.splice(-3, 1);
  return <Line>{` ${cut(hints.join(gap), width)}`}</Line>;
}

function hintsOf(model: Model): [label: string, word: string][] {
  if (model.isTyping) return [['Ctrl+]', 'back to the dashboard']];
  if (model.helping) return [['any key', 'close']];
  if (model.question !== null) {
    const [yes, no] = model.asksAboutEdits ? ['accept the edit', 'put the earlier checklist back'] : ['yes', 'no'];
    return [
      ['y', yes],
      ['n', no],
    ];
  }
  return applicable(model).flatMap(({ label, footer }) => (footer?.(model) ? [[label, footer(model)]] : []));
}
