import type { Instance } from "../cell/instance.js";
import type { Stage } from "../client/stage.js";
import type { Angles, Point, Rotation, Transform, Vec3 } from "../geom.js";
import { ticks } from "../limits.js";
import type { TroupeError } from "../reasons.js";
import type { Ref } from "../schema/message.js";
import type { Actor, Behaviour, BehaviourType } from "./behaviour.js";

/** One of this client's players. Its actors are 0 until it has entered the level, and its pawn while it has none. */
export interface Player {
  /** It stays the same across levels and reconnects. In a schema it is a uint64. */
  readonly id: bigint;
  readonly controller: Ref;
  readonly playerState: Ref;
  readonly pawn: Ref;
}

/** What every actor shows to others. Its position and rotation have those of any parents applied. */
export interface View {
  readonly ref: Ref;
  /** The full name of the class's message. */
  readonly class: string;
  readonly position: Vec3;
  readonly rotation: Rotation;
  readonly velocity: Vec3;
  readonly owner: Ref;
  readonly parent: Ref;
}

/** Says how an actor that this client spawns starts. */
export interface SpawnOptions<B> {
  /** Sets its first state. */
  readonly init?: (behaviour: B) => void;
  /** With attachedTo, these are relative to the parent. */
  readonly at?: Point;
  readonly facing?: Partial<Angles>;
  readonly ownedBy?: Ref;
  readonly attachedTo?: Ref;
}

/** The match as this client has it. Both a client and each actor's context are one. */
export class Scene {
  readonly #stage: Stage;

  /** @internal */
  protected constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** The tick that is running, or between updates the coming one. It is a little ahead of the server's. */
  get tick(): number {
    return this.#stage.present;
  }

  get tickRate(): number {
    return this.#stage.tickRate;
  }

  /** The length of a tick in seconds. */
  get deltaTime(): number {
    return 1 / this.tickRate;
  }

  /** Returns milliseconds in ticks, rounded up. */
  ticks(ms: number): number {
    return ticks(ms, this.tickRate);
  }

  /** The name of the present level. */
  get level(): string {
    return this.#stage.level.name;
  }

  get gameInstance(): Ref {
    return this.#stage.gameInstance?.id ?? 0;
  }

  get gameState(): Ref {
    return this.#stage.level.state;
  }

  /** The client's players, of which a split screen has several, in the order that the host named them. */
  get players(): Player[] {
    return this.#stage.seats.players();
  }

  /** The client's player, or on a split screen the first who is still there. */
  get player(): Player {
    return this.players[this.#stage.seats.first()] ?? { id: 0n, controller: 0, playerState: 0, pawn: 0 };
  }

  /** Returns the actors of kind PLAYER_STATE, oldest first. */
  playerStates(): Ref[] {
    return this.#stage.select(({ schema }) => schema.spec.kind === "PLAYER_STATE").map(({ id }) => id);
  }

  /** Returns the actors that the client has, by id. */
  actors(): Ref[] {
    return this.#stage.select(() => true).map(({ id }) => id);
  }

  exists(actor: Ref): boolean {
    return this.#stage.actors.has(actor);
  }

  /** Returns every behaviour of a type, by its actor's id. */
  all<B extends Behaviour>(type: BehaviourType<B>): B[] {
    return this.#stage.select((actor) => actor.behaviours(type).length > 0).flatMap((actor) => actor.behaviours(type));
  }

  /** Returns an actor's own behaviour if that is of a type, or else that of its oldest such component. */
  behaviour<B extends Behaviour>(actor: Ref, type: BehaviourType<B>): B | undefined {
    return this.#stage.actors.get(actor)?.behaviours(type)[0];
  }

  /** Returns the actor that the level placed under a key, or 0 if the client does not have it. */
  placed(key: string): Ref {
    return this.#stage.level.placed.get(key) ?? 0;
  }

  /** Reports whether the actor that the level placed under a key is gone for good. */
  isPlacedDestroyed(key: string): boolean {
    return !this.placed(key) && this.#stage.level.gone.has(key);
  }

  /**
   * Returns where to draw an actor in this frame, or nothing if it is not to be drawn. Others are
   * interpolated between the server's states, and the client's pawn between ticks.
   */
  display(actor: Ref): Transform | undefined {
    return this.#stage.actors.get(actor)?.motion.display();
  }

  /** Returns an actor as it is now, or nothing if the client does not have it. */
  read(actor: Ref): View | undefined {
    const found = this.#stage.actors.get(actor);
    const seen = found?.motion.seen();
    if (!found || !seen) return undefined;
    const { velocity, parent } = found.movement;
    const { position, rotation } = seen;
    return { ref: actor, class: found.schema.name, position, rotation, velocity, owner: found.owner, parent };
  }

  /** Returns the actors of the kinds ACTOR and PAWN within a radius of a point, nearest first, where read finds them. */
  nearby(point: Point, radius: number): Ref[];
  /** Returns the behaviours of those actors that have one of a type. */
  nearby<B extends Behaviour>(point: Point, radius: number, type: BehaviourType<B>): B[];
  nearby(point: Point, radius: number, type?: BehaviourType<Behaviour>): Ref[] | Behaviour[] {
    const wanted = (actor: Instance) => (type ? actor.behaviours(type).length > 0 : actor.physical);
    const near = this.#stage
      .select(wanted)
      .map((actor) => ({ actor, square: actor.motion.seen()?.position.distanceSquared(point) ?? Number.NaN }))
      .filter(({ square }) => radius >= 0 && square <= radius * radius)
      .sort((a, b) => a.square - b.square);
    return type ? near.flatMap(({ actor }) => actor.behaviours(type)) : near.map(({ actor }) => actor.id);
  }

  /** Runs fn with read and nearby finding others where the screen had them, as the server's AsSeen does. */
  asSeen<T>(fn: () => T): T {
    const stage = this.#stage;
    const was = stage.rewound;
    stage.rewound = true;
    try {
      return fn();
    } finally {
      stage.rewound = was;
    }
  }

  /** Spawns an actor that only this client has, or in a step a stand-in for the server's. It returns 0 if that is refused. */
  spawn<B extends Actor>(type: BehaviourType<B>, options: SpawnOptions<B> = {}): Ref {
    return this.#stage.spawn(type, options);
  }

  /** Ends an actor over which the client has authority: the running one once its callback returns, and another in the next round. */
  destroy(actor: Ref): TroupeError | undefined {
    return this.#stage.destroy(actor);
  }
}
