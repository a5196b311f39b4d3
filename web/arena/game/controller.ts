// The client's half of examples/arena/controller.go.
import type { Context, Vec3 } from "@troupe-net/client";
import * as pb from "../pb/arena.troupe.js";
import { yawOf } from "./map.js";
import { standing } from "./scoreboard.js";

/** What a player wants in one tick. */
export interface Controls {
  /** The stick, at full speed from a length of 1, and the direction to face. */
  readonly move?: Vec3;
  readonly aim?: Vec3 | undefined;
  /** The triggers of the rifle and the launcher. */
  readonly shoot?: boolean;
  readonly launch?: boolean;
  /** Points a place out to the team. */
  readonly mark?: Vec3 | undefined;
}

/** A keyboard or a script. It runs every tick, with the context of the player's controller. */
export type Pilot = (ctx: Context) => Controls;

export class Controller extends pb.ControllerActor {
  readonly #pilot: Pilot;

  constructor(pilot: Pilot) {
    super();
    this.#pilot = pilot;
  }

  override tick(ctx: Context): void {
    const { move, aim, shoot, launch, mark } = this.#pilot(ctx);
    if (standing(ctx)?.phase !== pb.Phase.PLAYING) return;
    const { pawn, playerState } = ctx.player;
    const profile = ctx.behaviour(playerState, pb.ProfileActor);
    if (mark) profile?.point({ number: (profile.state.mark?.number ?? 0) + 1, at: mark });
    ctx.behaviour(pawn, pb.HeroActor)?.sendInput({ x: move?.x, y: move?.y, yaw: aim && yawOf(aim), shoot, launch });
  }
}
