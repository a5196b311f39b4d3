const held = new Set<string>();
const taps = new Set<string>();

addEventListener("keydown", ({ code, repeat }) => {
  held.add(code);
  if (!repeat) taps.add(code);
});
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear()); // The page will not hear of their release.

/** Returns 1, -1 or 0, by which of some keys are held. */
export function axis(plus: string[], minus: string[]): number {
  return Number(plus.some((code) => held.has(code))) - Number(minus.some((code) => held.has(code)));
}

/** Reports once that a key was pressed, even if that was over before the tick. */
export function tapped(code: string): boolean {
  return taps.delete(code);
}
