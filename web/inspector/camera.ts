import type { Box } from "./api.js";

/** The pixels that are kept free around a fitted map. */
const margin = 36;

/** Which part of the ground a canvas shows. X runs to the right, and Y up. */
export class Camera {
  width = 1;
  height = 1;
  /** Pixels per metre. */
  scale = 10;
  #x = 0;
  #y = 0;
  #steered = false;
  #bounds: Box | undefined;

  /** Forgets where the user went, and fits the next bounds. */
  reset(): void {
    this.#steered = false;
    this.#bounds = undefined;
  }

  /** Keeps in view all that it was ever shown, so that the map stays still, unless the user has taken over. */
  fit(bounds: Box): void {
    if (this.#steered) return;
    const [l, b, r, t] = this.#bounds ?? bounds;
    const box: Box = [Math.min(l, bounds[0]), Math.min(b, bounds[1]), Math.max(r, bounds[2]), Math.max(t, bounds[3])];
    const along = (pixels: number, metres: number) => Math.max(pixels - 2 * margin, 1) / Math.max(metres, 10);
    this.#bounds = box;
    this.#x = (box[0] + box[2]) / 2;
    this.#y = (box[1] + box[3]) / 2;
    this.scale = Math.min(along(this.width, box[2] - box[0]), along(this.height, box[3] - box[1]));
  }

  toScreen(x: number, y: number): [number, number] {
    return [this.width / 2 + (x - this.#x) * this.scale, this.height / 2 - (y - this.#y) * this.scale];
  }

  toGround(x: number, y: number): [number, number] {
    return [this.#x + (x - this.width / 2) / this.scale, this.#y - (y - this.height / 2) / this.scale];
  }

  /** The ground that is in view. */
  get box(): Box {
    return [...this.toGround(0, this.height), ...this.toGround(this.width, 0)];
  }

  /** The query for what is in view. It is empty while the camera follows everything. */
  get query(): Record<string, number> {
    const [left, bottom, right, top] = this.box;
    return this.#steered ? { left, bottom, right, top } : {};
  }

  pan(dx: number, dy: number): void {
    this.#steered = true;
    this.#x -= dx / this.scale;
    this.#y += dy / this.scale;
  }

  /** Zooms around a point of the screen. */
  zoom(factor: number, x = this.width / 2, y = this.height / 2): void {
    const ground = this.toGround(x, y);
    this.scale = Math.min(Math.max(this.scale * factor, Math.min(this.scale, 1e-6)), 2000);
    const [movedX, movedY] = this.toScreen(...ground);
    this.pan(x - movedX, y - movedY);
  }
}
