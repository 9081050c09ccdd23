/** Returns a function that picks one of its items, the same way from the same state. */
export function pickerFrom(start) {
  let state = start;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

/** For short runs with seeds that follow each other, whose first picks would otherwise be alike. */
export const picker = (seed) => pickerFrom(Math.imul(seed, 2654435761));
