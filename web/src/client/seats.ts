import type { Player } from "../actors/scene.js";
import type { Instance } from "../cell/instance.js";
import type { Standing } from "../link/events.js";

interface Seat {
  readonly id: bigint;
  controller?: Instance | undefined;
  state?: Instance | undefined;
  /** Its autonomous pawns, newest last. Actors have no order among them, so there can be two for a while. */
  readonly pawns: Set<Instance>;
  /** The pawn of which its controller was last told. */
  told: number;
}

/** Keeps track of the actors of the client's own players. */
export class Seats {
  readonly #seats: Seat[];

  constructor(players: readonly bigint[]) {
    this.#seats = players.map((id) => ({ id, pawns: new Set(), told: 0 }));
  }

  players(): Player[] {
    return this.#seats.map((seat) => ({
      id: seat.id,
      controller: seat.controller?.id ?? 0,
      playerState: seat.state?.id ?? 0,
      pawn: pawnOf(seat),
    }));
  }

  pawns(): Instance[] {
    return this.#seats.flatMap(({ pawns }) => [...pawns]);
  }

  /** Returns the first seat that has a controller, or else 0. */
  first(): number {
    return Math.max(
      this.#seats.findIndex(({ controller }) => controller),
      0,
    );
  }

  /** Takes an actor's standing, or with none forgets it. */
  note(actor: Instance, standing: Standing | undefined): void {
    const { kind } = actor.schema.spec;
    for (const [i, seat] of this.#seats.entries()) {
      const owned = standing?.owned && standing.seat === i;
      const controlled = owned && standing.autonomous;
      if (kind === "CONTROLLER" && controlled && seat.controller !== actor) [seat.controller, seat.told] = [actor, 0];
      else if (seat.controller === actor && !controlled) seat.controller = undefined;
      if (kind === "PLAYER_STATE" && owned) seat.state = actor;
      else if (seat.state === actor) seat.state = undefined;
      seat.pawns.delete(actor);
      if (kind === "PAWN" && controlled) seat.pawns.add(actor);
    }
  }

  /** Tells the controllers of their pawns, once all of an update's events are in. */
  tellPawns(): void {
    for (const seat of this.#seats) {
      const { controller } = seat;
      const pawn = pawnOf(seat);
      if (!controller || pawn === seat.told) continue;
      seat.told = pawn;
      controller.stage.run(controller, () => controller.root.run("pawnChanged", pawn));
    }
  }
}

function pawnOf({ pawns }: Seat): number {
  return [...pawns].at(-1)?.id ?? 0;
}
