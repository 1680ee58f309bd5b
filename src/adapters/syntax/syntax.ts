import type { Syntax } from '../../engine/verify/ports.ts';

/** Each part is loaded when it is first needed. */
export const syntax: Syntax = {
  isCosmetic: async (...input) => (await import('./cosmetic.ts')).isCosmetic(...input),
  onlyAddsTests: async (...input) => (await import('./added-tests.ts')).onlyAddsTests(...input),
  countAssertions: async (...input) => (await import('./assertions.ts')).countAssertions(...input),
};
