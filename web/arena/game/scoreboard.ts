// Where the match stands, and who is in it.
import type { Context, Scene } from "@troupe-net/client";
import * as pb from "../pb/arena.troupe.js";
import type { Observer } from "./observer.js";

export class Scoreboard extends pb.ScoreboardActor {
  readonly #observer: Observer;

  constructor(observer: Observer) {
    super();
    this.#observer = observer;
  }

  override onAnnounce(ctx: Context, kill: pb.Kill): void {
    this.#observer.kill?.(ctx, kill);
  }
}

export class Profile extends pb.ProfileActor {
  readonly #observer: Observer;
  #marks: number | undefined;

  constructor(observer: Observer) {
    super();
    this.#observer = observer;
  }

  override beginPlay(): void {
    this.#marks = this.state.mark?.number ?? 0;
  }

  /** Passes over the marks of bots, which point all the time. */
  override postRepNotifies(ctx: Context): void {
    const { mark, bot } = this.state;
    if (!mark || bot || mark.number === (this.#marks ?? mark.number)) return;
    this.#marks = mark.number;
    this.#observer.mark?.(ctx, mark);
  }
}

/** Returns where the match stands. Between levels there is nothing. */
export function standing(scene: Scene): pb.Standing | undefined {
  return scene.behaviour(scene.gameState, pb.ScoreboardActor)?.state.standing;
}

/** Returns the rows of the scoreboard, by kills in this round. */
export function profiles(scene: Scene): pb.Profile[] {
  const rows = scene.all(pb.ProfileActor).map(({ state }) => state);
  return rows.sort((a, b) => (b.round?.kills ?? 0) - (a.round?.kills ?? 0));
}

export function ownProfile(scene: Scene): pb.ProfileActor | undefined {
  return scene.behaviour(scene.player.playerState, pb.ProfileActor);
}
