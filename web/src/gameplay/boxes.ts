import type { Context } from "../actors/context.js";
import { type Point, Vec3 } from "../geom.js";

/** The result of a sweep: where the character's feet end up, and whether it has landed on something. */
export interface Hit {
  readonly end: Vec3;
  readonly grounded: boolean;
}

/** The game's collision. It must give the same answers as the server's. */
export interface Collider {
  /** Tries to move a character's feet from one point to another, sliding along what it meets. */
  sweep(ctx: Context, from: Vec3, to: Vec3): Hit;
}

/** A solid whose faces are parallel to the world's axes. */
export interface Box {
  readonly min: Point;
  readonly max: Point;
}

/** How far inside a surface a character may be and still slide along it, and still be stopped by it. */
const skin = 0.011;
const grip = 0.022;
const axes = ["x", "y", "z"] as const;

/** A collider for a few hundred boxes on flat ground at height zero, as is Go's. The character is a box too. */
export class Boxes implements Collider {
  readonly solids: readonly Box[];
  /** Half the character's width, and its height from its feet up. */
  readonly radius: number;
  readonly height: number;

  constructor({ solids = [], radius = 0, height = 0 }: Partial<Pick<Boxes, "solids" | "radius" | "height">> = {}) {
    this.solids = solids;
    this.radius = radius;
    this.height = height;
  }

  /** Moves along X, then Y, then Z, so a character slides along walls, and no speed takes it through one. */
  sweep(_: Context | undefined, from: Point, to: Point): Hit {
    const at = { x: from.x, y: from.y, z: from.z };
    for (const axis of axes) at[axis] = this.#reach(at, axis, to[axis]);
    const end = new Vec3(at.x, at.y, Math.max(at.z, 0));
    return { end, grounded: end.z > to.z };
  }

  /** Returns how far along one axis a character gets towards a goal. */
  #reach(at: Point, axis: keyof Point, wanted: number): number {
    const { radius, height } = this;
    const start = at[axis];
    let goal = wanted;
    for (const { min, max } of this.solids) {
      // A character with no height still meets a wall that stands on its ground.
      const low = { x: min.x - radius, y: min.y - radius, z: min.z - Math.max(height, 2 * skin) };
      const high = { x: max.x + radius, y: max.y + radius, z: max.z };
      if (!axes.every((other) => other === axis || (at[other] > low[other] + skin && at[other] < high[other] - skin)))
        continue;
      if (goal > start && start <= low[axis] + grip) goal = Math.min(goal, Math.max(low[axis], start));
      else if (goal < start && start >= high[axis] - grip) goal = Math.max(goal, Math.min(high[axis], start));
    }
    return goal;
  }

  /** Returns what share of the way a ray gets before it meets a box: 1 if it meets none, and 0 if it starts inside one. */
  trace(from: Point, to: Point): number {
    let nearest = 1;
    for (const { min, max } of this.solids) {
      let [enter, leave] = [0, nearest];
      for (const axis of axes) {
        const way = to[axis] - from[axis];
        const [near, far] = [(min[axis] - from[axis]) / way, (max[axis] - from[axis]) / way];
        if (way !== 0) [enter, leave] = [Math.max(enter, Math.min(near, far)), Math.min(leave, Math.max(near, far))];
        else if (from[axis] < min[axis] || from[axis] > max[axis]) leave = -1;
      }
      if (enter <= leave) nearest = enter;
    }
    return nearest;
  }
}
