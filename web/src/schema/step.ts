/** Quantises a float to a signed count of steps, so that zero is exact. */
export interface Step {
  readonly size: number;
  readonly min?: number;
  readonly max?: number;
  /** The number of steps in a turn, if the value is an angle. */
  readonly wrap?: number;
}

/** @internal The widest range of a quantised number, either side of zero. */
export const maxSteps = 2 ** 40;

/** @internal Returns the count of steps nearest to v, and throws if v is no number within the range. */
export function quantise(step: Step, v: number): number {
  const { size, min = -size * maxSteps, max = size * maxSteps, wrap } = step;
  // Half a step of slack admits what rounding made of a value at the bound. Zero is every unset field.
  if (v !== 0 && !(v >= min - size / 2 && v <= max + size / 2)) {
    throw new RangeError(`${v} is no number within the field's range`);
  }
  const exact = v / size;
  let n = Math.round(exact);
  if (n - exact === 0.5 && n % 2 !== 0) n--;
  return (wrap ? ((n % wrap) + wrap) % wrap : n) || 0;
}

/** @internal Returns the float that n steps stand for. */
export function unquantise({ size }: Step, n: number): number {
  const per = Math.round(1 / size);
  return per >= 1 && Math.abs(per * size - 1) < 1e-12 ? n / per : n * size;
}

/** @internal */
export function snap(step: Step, v: number): number {
  return unquantise(step, quantise(step, v));
}
