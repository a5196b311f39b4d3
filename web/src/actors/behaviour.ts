import type { Part } from "../cell/part.js";
import type { Vec3 } from "../geom.js";
import type { Reason } from "../reasons.js";
import type { ClassSchema } from "../schema/class.js";
import type { Ref } from "../schema/message.js";
import type { Context } from "./context.js";

/** @internal The key under which a behaviour holds its place in the runtime. */
export const bound = Symbol("troupe.part");

/** @internal */
export function partOf(behaviour: Behaviour): Part {
  const part = behaviour[bound];
  if (part) return part;
  throw new Error(
    "the behaviour belongs to no actor; let newGame's constructors make it, and use it from beginPlay on",
  );
}

/** Says that the server's state for a tick differed from the prediction. */
export interface Correction {
  readonly tick: number;
  /** The first that differed, by its name in the schema. Those of movement are "(x)", "(yaw)", "(vx)" and so on. */
  readonly property: string;
  /** How far the pawn has moved by it. */
  readonly offset: Vec3;
  /** The server teleported, attached or detached the pawn. */
  readonly teleported: boolean;
}

/** The game's object for an actor or a component. An exception from one of its callbacks ends the actor. */
export abstract class Behaviour<State = unknown> {
  /** Holds the properties. What the client writes stays until the server changes that property. */
  readonly state: State;
  /** @internal */
  [bound]: Part | undefined;

  constructor() {
    this.state = (new.target as unknown as { schema: ClassSchema }).schema.create() as State;
  }

  /** Its actor's, as every callback gets. It may also be used between updates. */
  get ctx(): Context {
    return partOf(this).instance.context;
  }

  /** Its actor. */
  get ref(): Ref {
    return partOf(this).instance.id;
  }

  /** Runs when it starts. Its whole state is set by then. */
  beginPlay?(ctx: Context): void;
  /** Runs every tick, after the tick's timers and before prediction. */
  tick?(ctx: Context): void;
  /** Runs at the end of every tick. */
  postTick?(ctx: Context): void;
  /** Runs when it ends, unless an exception has ended it. */
  endPlay?(ctx: Context, why: Reason): void;
  /** Runs after each update to its state, once all onRep handlers have. */
  postRepNotifies?(ctx: Context): void;
  /** Runs when its actor's role, owner or owning player changes. */
  roleChanged?(ctx: Context): void;
}

/** What the generated base class of an actor's behaviour extends. */
export abstract class Actor<State = unknown> extends Behaviour<State> {
  /** Runs in a controller that gets another pawn, which is 0 if it now has none. */
  pawnChanged?(ctx: Context, pawn: Ref): void;
  /** Runs in a predicted pawn after each correction, once the later steps have run again. */
  corrected?(ctx: Context, correction: Correction): void;
  /**
   * Loads a level, in the game instance. The client gets that level's actors once it has returned,
   * or its promise is fulfilled. An exception or a rejection ends the client as load_failed.
   */
  loadLevel?(ctx: Context, name: string): void | Promise<void>;
  /** Tells the game instance of each actor that the level placed and that has been destroyed. */
  placedDestroyed?(ctx: Context, key: string): void;
}

/** What the generated base class of a component's behaviour extends. */
export abstract class Component<State = unknown> extends Behaviour<State> {
  /** Tells an actor's components of one class apart. */
  get key(): number {
    return partOf(this).key;
  }
}

/** A generated base class, such as HeroActor, or a class that extends one. */
export type BehaviourType<B extends Behaviour> = (abstract new (
  ...args: never[]
) => B) & { readonly schema: ClassSchema };
