import { type Context, Vec3 } from "@troupe-net/client";
import type { Controls } from "./game/controller.js";
import { HeroActor } from "./pb/arena.troupe.js";
import type { Camera } from "./view/camera.js";

/** Keys go by their place, so that WASD has its shape in every layout. */
const bindings = {
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  shoot: ["Mouse0"],
  launch: ["Mouse2", "Space"],
  mark: ["KeyE"],
  scores: ["Tab"],
};
type Action = keyof typeof bindings;

/** The pilot that a person is: the keyboard and the mouse. */
export class Keyboard {
  /** While it is false, as in a menu, keys do what they do in any page. */
  playing = false;
  readonly #camera: Camera;
  readonly #held = new Set<string>();
  /** What was pressed since the last tick, so that a click between two ticks counts. */
  readonly #pressed = new Set<string>();
  #pointer: { x: number; y: number } | undefined;

  constructor(canvas: HTMLCanvasElement, camera: Camera) {
    this.#camera = camera;
    addEventListener("keydown", (event) => {
      const bound = Object.values(bindings).some((codes) => codes.includes(event.code));
      if (!this.playing || !bound || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.#press(event.code);
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    canvas.addEventListener("mousedown", ({ button }) => this.playing && this.#press(`Mouse${button}`));
    addEventListener("mouseup", ({ button }) => this.#held.delete(`Mouse${button}`));
    addEventListener("mousemove", ({ clientX: x, clientY: y }) => (this.#pointer = { x, y }));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("blur", () => this.#held.clear()); // The page will not hear of their release.
  }

  #press(code: string): void {
    if (!this.#held.has(code)) this.#pressed.add(code);
    this.#held.add(code);
  }

  holds(action: Action): boolean {
    return bindings[action].some((code) => this.#held.has(code));
  }

  #taps(action: Action): boolean {
    return bindings[action].some((code) => this.#pressed.has(code));
  }

  controls(ctx: Context): Controls {
    const wants = (action: Action) => this.holds(action) || this.#taps(action);
    const axis = (plus: Action, minus: Action) => Number(wants(plus)) - Number(wants(minus));
    const target = this.#pointer && this.#camera.toGround(this.#pointer.x, this.#pointer.y);
    const hero = ctx.display(ctx.player.pawn)?.position;
    const controls = {
      move: new Vec3(axis("right", "left"), axis("up", "down")),
      aim: hero && target?.sub(hero),
      shoot: wants("shoot"),
      launch: wants("launch"),
      mark: this.#taps("mark") ? target : undefined,
    };
    // A trigger that is tapped while the weapons cool down fires as soon as they have.
    const cooling = (ctx.behaviour(ctx.player.pawn, HeroActor)?.state.cooldown ?? 0) > 1;
    const kept = cooling ? [...bindings.shoot, ...bindings.launch] : [];
    for (const code of this.#pressed) if (!kept.includes(code)) this.#pressed.delete(code);
    return controls;
  }
}
