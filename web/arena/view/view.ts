import type { Scene } from "@troupe-net/client";
import type { Pen } from "./brush.js";
import { Camera } from "./camera.js";
import { Effects } from "./effects.js";
import { drawHeroes, drawPickups, drawRockets } from "./figures.js";
import { drawFloor, drawWalls } from "./ground.js";

/** The picture on the canvas. */
export class View {
  readonly camera: Camera;
  readonly effects = new Effects();
  readonly #pen: Pen;
  #drawnAt = 0;

  constructor(canvas: HTMLCanvasElement) {
    const pen = canvas.getContext("2d", { alpha: false });
    if (!pen) throw new Error("the browser gives no canvas to draw on");
    this.#pen = pen;
    this.camera = new Camera(canvas);
  }

  /** Draws a frame. With no match it has only the map. */
  draw(scene: Scene | undefined, now: number): void {
    const pen = this.#pen;
    this.camera.follow(scene?.display(scene.player.pawn)?.position, now - this.#drawnAt);
    this.#drawnAt = now;
    this.camera.aim(pen);
    drawFloor(pen);
    drawWalls(pen);
    if (!scene) return;
    drawPickups(pen, scene, now);
    drawRockets(pen, scene, now);
    drawHeroes(pen, scene);
    this.effects.draw(pen, now);
  }
}
