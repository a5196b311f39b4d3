// The page's behaviours. They do what those of package game do on a Go client.
import { Character, type Context, newGame, type troupepb } from "@troupe-net/client";
import * as pb from "./game.troupe.js";
import { axis, tapped } from "./keys.js";

/** As game.proto has it for the call Ring, in metres. */
export const reach = 2;

export class Hero extends pb.HeroActor {
  readonly #body = new Character();

  /** Sends the player's input. */
  override tick(ctx: Context): void {
    if (!ctx.isLocallyControlled) return;
    const x = axis(["KeyD", "ArrowRight"], ["KeyA", "ArrowLeft"]);
    const y = axis(["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]);
    this.sendInput({ x, y, jump: tapped("Space") });
    if (tapped("KeyE")) ctx.nearby(ctx.position, reach, Bell)[0]?.ring();
  }

  /** Predicts the server's Step, so a change to one needs the same change in the other. */
  override step(ctx: Context, input: troupepb.CharacterInput): void {
    this.#body.step(ctx, input);
  }
}

export class Bell extends pb.BellActor {
  rungAt = -Infinity;

  /** Runs when the property changes. */
  override onRepRings(): void {
    this.rungAt = performance.now();
  }
}

export const game = newGame(
  pb.classes,
  pb.HeroClass(() => new Hero()),
  pb.BellClass(() => new Bell()),
);
