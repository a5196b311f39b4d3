import { Vec3 } from "@troupe-net/client";
import type { Pen } from "./brush.js";

/** The most metres that the screen shows, which keeps within the distance at which actors are culled. */
const [span, rise] = [56, 36];
/** How far the camera goes with the hero, from the middle of the map. */
const leash = 0.5;
/** The milliseconds in which it covers most of the way there. */
const ease = 120;

/** Maps the ground to the canvas, with +y up. */
export class Camera {
  readonly #canvas: HTMLCanvasElement;
  #centre = new Vec3();
  #goal = new Vec3();

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  /** In CSS pixels a metre. */
  get #scale(): number {
    return Math.max(innerWidth / span, innerHeight / rise);
  }

  /** Moves for some milliseconds towards a hero, or where the last one was. */
  follow(hero: Vec3 | undefined, elapsed: number): void {
    const narrow = innerWidth < innerHeight;
    if (hero) this.#goal = new Vec3(hero.x * (narrow ? 1 : leash), hero.y * leash);
    this.#centre = this.#centre.lerp(this.#goal, 1 - Math.exp(-elapsed / ease));
  }

  /** Fits the canvas to the window, and makes the pen draw in metres. */
  aim(pen: Pen): void {
    const canvas = this.#canvas;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.round(innerWidth * density), Math.round(innerHeight * density)];
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    const k = this.#scale * density;
    pen.setTransform(k, 0, 0, -k, width / 2 - this.#centre.x * k, height / 2 + this.#centre.y * k);
  }

  /** Returns the ground under a point of the window. */
  toGround(x: number, y: number): Vec3 {
    return this.#centre.add(new Vec3(x - innerWidth / 2, innerHeight / 2 - y).scale(1 / this.#scale));
  }
}
