import type { Instance } from "../cell/instance.js";
import type { Origin } from "../link/events.js";
import { extract } from "../lists.js";
import type { Stage } from "./stage.js";

/** A spawn by a step of one of the client's pawns. */
interface Spawn {
  readonly pawn: number;
  readonly class: string;
  tick: number;
  /** It is 0 if the server has made fewer, and has yet to say which. */
  number: number;
  /** The client's stand-in, or once that has arrived the server's actor. */
  readonly id: number;
  readonly arrived?: boolean;
  /** Tells a stand-in from the others of its class and step. */
  readonly rank?: number;
  /** The present replay has made the spawn again. */
  claimed?: boolean;
  /** The tick at which the stand-in ended by itself. */
  ended?: number;
  /** It is 0 until the server is known to have made the spawn. */
  expires: number;
}

/** After a stand-in's end was shown, the server's actor may end this many ticks later. */
const slack = 3;

/** Pairs the stand-ins that steps spawn with the server's actors. */
export class Foresight {
  readonly #stage: Stage;
  readonly #spawns: Spawn[] = [];

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Whether any stand-in awaits the server's word. */
  get unconfirmed(): boolean {
    return this.#spawns.some(({ arrived, id }) => !arrived && this.#stage.actors.has(id));
  }

  #find(pawn: number, wanted: (spawn: Spawn) => unknown): Spawn | undefined {
    return this.#spawns.find((spawn) => spawn.pawn === pawn && wanted(spawn));
  }

  /** Until when a spawn that the server has made is waited for. */
  get #expiry(): number {
    return this.#stage.tick + 2 * this.#stage.leadTicks;
  }

  add(origin: Origin, name: string, rank: number, id: number): void {
    this.#spawns.push({ ...origin, class: name, rank, id, expires: 0, claimed: this.#stage.running?.replaying });
  }

  /** Is called before a pawn's steps run again after a correction. */
  unclaim(pawn: Instance): void {
    for (const spawn of this.#spawns) spawn.claimed &&= spawn.pawn !== pawn.id;
  }

  /** Returns the actor that an earlier run of a step has made for a spawn, if there is one. */
  reclaim({ pawn, tick, number }: Origin, name: string, rank: number): number | undefined {
    const same = (spawn: Spawn) => spawn.class === name && spawn.tick === tick;
    const numbered = this.#find(pawn, (spawn) => spawn.arrived && spawn.number === number);
    if (numbered) return numbered.id;
    const standIn = this.#find(pawn, (spawn) => !spawn.arrived && !spawn.claimed && same(spawn) && spawn.rank === rank);
    if (standIn) [standIn.number, standIn.claimed, standIn.expires] = [number, true, 0];
    // The server's actor can overtake the states that would have told the replay its number.
    return (standIn ?? this.#find(pawn, (spawn) => spawn.arrived && same(spawn)))?.id;
  }

  /** Is told how many spawns the server's pawn has made, and whether the later steps have run again. */
  reconciled(pawn: Instance, count: number, replayed: boolean): void {
    for (const spawn of this.#spawns) {
      if (spawn.pawn !== pawn.id || spawn.expires) continue;
      if (spawn.claimed) spawn.claimed = false;
      else if (spawn.number <= count) spawn.expires = this.#expiry;
      else if (replayed) [spawn.number, spawn.expires] = [0, this.#expiry];
    }
    this.#dismissSurplus(pawn.id);
  }

  /** Removes the stand-ins of a pawn that have no number, once no actor is awaited that could be theirs. */
  #dismissSurplus(pawn: number): void {
    if (this.#find(pawn, ({ arrived, expires, number }) => !arrived && expires && number)) return;
    this.#dismiss((spawn) => spawn.pawn === pawn && spawn.number === 0);
  }

  expire(): void {
    this.#dismiss(({ expires }) => expires && expires < this.#stage.tick);
  }

  #dismiss(selected: (spawn: Spawn) => unknown): void {
    for (const { arrived, id } of extract(this.#spawns, selected)) {
      const standIn = arrived ? undefined : this.#stage.actors.get(id);
      if (standIn) this.#stage.post(standIn, () => standIn.doom("mispredicted"));
    }
  }

  /** Ends the stand-in for an actor that is arriving. That is the one of the same tick if there is any, as a refused spawn shifts the later numbers. */
  replace(actor: Instance, origin: Origin): void {
    const stage = this.#stage;
    const { name } = actor.schema;
    const fits = (spawn: Spawn) => !spawn.arrived && spawn.class === name && spawn.tick === origin.tick;
    const numbered = this.#find(origin.pawn, (spawn) => !spawn.arrived && spawn.number === origin.number);
    const spawn = (numbered && fits(numbered) ? numbered : this.#find(origin.pawn, fits)) ?? numbered;
    if (numbered && spawn && numbered !== spawn) [numbered.number, numbered.expires] = [spawn.number, spawn.expires];
    extract(this.#spawns, (other) => other === spawn);
    const standIn = spawn && stage.actors.get(spawn.id);
    actor.foreseen = spawn?.class === name;
    if (actor.foreseen && standIn) actor.motion.takeOver(standIn.motion);
    else if (actor.foreseen)
      [actor.motion.since, actor.motion.doubtUntil] = [(spawn?.ended ?? 0) + slack, this.#expiry];
    if (standIn) stage.end(standIn, actor.foreseen ? "confirmed" : "mispredicted");
    this.#spawns.push({ ...origin, class: name, id: actor.id, arrived: true, expires: this.#expiry });
    this.#dismissSurplus(origin.pawn);
  }

  /** Notes the end of a stand-in, and gives up on those of a pawn that has ended. */
  forget(actor: Instance): void {
    const spawn = actor.standIn ? this.#spawns.find(({ id }) => id === actor.id) : undefined;
    if (spawn) spawn.ended = this.#stage.tick;
    if (actor.prediction) this.reconciled(actor, 0, true);
  }

  clear(): void {
    this.#spawns.length = 0;
  }
}
