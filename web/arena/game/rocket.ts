// The client's half of examples/arena/rocket.go.
import type { Context } from "@troupe-net/client";
import * as pb from "../pb/arena.troupe.js";
import { clearFor, forward } from "./map.js";
import type { Observer } from "./observer.js";

const rocketSpeed = 20;
export const blastRadius = 3;

export class Rocket extends pb.RocketActor {
  readonly #observer: Observer;

  constructor(observer: Observer) {
    super();
    this.#observer = observer;
  }

  /** Flies a stand-in, up to a wall. The server's rockets are interpolated. */
  override tick(ctx: Context): void {
    if (!ctx.hasAuthority) return;
    const [from, aim, stride] = [ctx.position, forward(ctx.rotation), rocketSpeed * ctx.deltaTime];
    if (clearFor(from, aim, stride) === stride) ctx.setPosition(from.add(aim.scale(stride)));
    else ctx.destroy(ctx.self);
  }

  override onExplode(ctx: Context, at: pb.Vec2): void {
    this.#observer.blast?.(ctx, at);
  }
}
