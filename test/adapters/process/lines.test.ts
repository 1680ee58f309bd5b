import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TextEnd } from '../../../src/adapters/process/lines.ts';

test('the end of a text is kept whole, in at most twice its length', () => {
  const holds = fc.property(fc.array(fc.string({ maxLength: 30 }), { maxLength: 40 }), (pieces) => {
    const end = new TextEnd(10);
    end.add('what came before');
    end.restart();
    for (const piece of pieces) end.add(piece);
    expect(end.text.slice(-10)).toBe(pieces.join('').slice(-10));
    expect(end.text.length).toBeLessThanOrEqual(20);
    expect(pieces.join('').endsWith(end.text)).toBe(true);
  });
  fc.assert(holds, { seed: 1 });
});
