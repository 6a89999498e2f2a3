// What several scripts need to know of the playing field.
export const RIGHT = 400, TOP = 300;

export const isOutside = (x, y) => Math.abs(x) > RIGHT + 10 || Math.abs(y) > TOP + 10;

export const clamp = (value, limit) => Math.min(Math.max(value, -limit), limit);

// -1, 0 or 1, from two pairs of keys.
export function axis(held, less, alsoLess, more, alsoMore) {
  return (held[more] || held[alsoMore] ? 1 : 0) - (held[less] || held[alsoLess] ? 1 : 0);
}
