/** A 32-bit linear congruential generator. Its first numbers differ little between small seeds, and are dropped. */
export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  next();
  next();
  return next;
}
