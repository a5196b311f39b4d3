import type { Instance } from "../cell/instance.js";
import { addComponent, attach, removeComponent, setOwner, watch } from "../cell/lifecycle.js";
import { type Angles, type Point, Rotation, Transform, Vec3 } from "../geom.js";
import type { Reason, TroupeError } from "../reasons.js";
import type { Ref } from "../schema/message.js";
import type { BehaviourType, Component } from "./behaviour.js";
import { type Player, Scene } from "./scene.js";

/**
 * What the client may do with an actor. It has authority over one that it spawned or that was torn
 * off. Its own controllers and their pawns are autonomous, and the server's other actors simulated.
 */
export type Role = "simulated" | "autonomous" | "authority";

/** Names one of an actor's timers. 0 names none. */
export type Timer = number;

/** An actor's access to its match. */
export class Context extends Scene {
  readonly #actor: Instance;

  /** @internal */
  constructor(actor: Instance) {
    super(actor.stage);
    this.#actor = actor;
  }

  #guard(result: unknown): void {
    this.#actor.stage.guard(this.#actor, result);
  }

  get self(): Ref {
    return this.#actor.id;
  }

  get role(): Role {
    return this.hasAuthority ? "authority" : this.isLocallyControlled ? "autonomous" : "simulated";
  }

  get hasAuthority(): boolean {
    return !this.#actor.replica;
  }

  get isLocallyControlled(): boolean {
    return this.#actor.autonomous;
  }

  /** Whether step is running again for a past tick. Calls, timers and destroys then do nothing. */
  get isReplaying(): boolean {
    return this.#actor.replaying;
  }

  /** Whether a step spawned the actor. It ends as confirmed when the server's arrives, or else as mispredicted. */
  get isStandIn(): boolean {
    return this.#actor.standIn;
  }

  /** The key under which the level placed the actor, or "". */
  get key(): string {
    return this.#actor.key;
  }

  get owner(): Ref {
    return this.#actor.owner;
  }

  /** Changes the owner of an actor over which the client has authority, or with 0 removes it. */
  setOwner(owner: Ref): TroupeError | undefined {
    return setOwner(this.#actor, owner);
  }

  /** The player at the top of the actor's chain of owners, if that is one of this client's. */
  get owningPlayer(): Player | undefined {
    return this.players[this.#actor.seat];
  }

  /** Switches tick, step and postTick of the actor and its components. They start on. */
  setTicking(on: boolean): void {
    this.#actor.paused = !on;
    this.#actor.wake();
  }

  /** Where in the world the actor is, by its newest state. To draw it, use display. */
  get transform(): Transform {
    return this.#actor.movement.world();
  }

  get position(): Vec3 {
    return this.transform.position;
  }

  get rotation(): Rotation {
    return this.transform.rotation;
  }

  get velocity(): Vec3 {
    return this.#actor.movement.velocity;
  }

  /** Moves the actor. A value that is not finite is reported as bad_value, and changes nothing. */
  setPosition(position: Point): void {
    this.#actor.movement.moveTo(position);
  }

  /** Turns the actor. The angles that are left out become zero. */
  setRotation(rotation: Partial<Angles>): void {
    this.#actor.movement.turnTo(Rotation.of(rotation));
  }

  /** Sets the velocity that others read. It does not move the actor. */
  setVelocity(velocity: Point): void {
    this.#actor.movement.setVelocity(Vec3.of(velocity));
  }

  /** Is setPosition, for a jump that is not to be smoothed. */
  teleport(position: Point): void {
    this.#actor.movement.teleport(position);
  }

  get teleports(): number {
    return this.#actor.movement.teleports;
  }

  /** The actor to which this one is attached, or 0. */
  get parent(): Ref {
    return this.#actor.movement.parent;
  }

  children(): Ref[] {
    return this.#actor.stage.select(({ movement }) => movement.parent === this.self).map(({ id }) => id);
  }

  /** The actor's transform relative to its parent, or with none to the world. */
  get offset(): Transform {
    return this.#actor.movement.local;
  }

  setOffset(offset: Transform): void {
    this.#actor.movement.place(offset);
  }

  /** Makes an actor over which the client has authority follow a parent. When that ends, it stays in place. */
  attach(child: Ref, parent: Ref, offset = new Transform()): TroupeError | undefined {
    return attach(this.#actor.stage, child, { parent, offset });
  }

  detach(child: Ref): TroupeError | undefined {
    return attach(this.#actor.stage, child, undefined);
  }

  /** Returns the actor's component that is of a type and has a key. */
  component<B extends Component>(type: BehaviourType<B>, key = 0): B | undefined {
    return this.#actor.behaviours(type).find((behaviour) => behaviour.key === key);
  }

  /** Adds a component to an actor over which the client has authority. It returns nothing if that is refused. */
  addComponent<B extends Component>(type: BehaviourType<B>, key = 0, init?: (behaviour: B) => void): B | undefined {
    return addComponent(this.#actor, type, key, init);
  }

  removeComponent(component: Component): TroupeError | undefined {
    return removeComponent(this.#actor, component);
  }

  /** Runs fn when an actor ends on this client. If it has ended already, fn runs in the next round with no_actor. */
  watch(actor: Ref, fn: (ctx: Context, why: Reason) => void): void {
    watch(this.#actor, actor, (why) => this.#guard(fn(this, why)));
  }

  /** Runs fn once, in the first tick that lies some milliseconds ahead. An actor's timers end with it. */
  after(ms: number, fn: (ctx: Context) => void): Timer {
    return this.afterTicks(this.ticks(ms), fn);
  }

  every(ms: number, fn: (ctx: Context) => void): Timer {
    return this.everyTicks(this.ticks(ms), fn);
  }

  afterTicks(n: number, fn: (ctx: Context) => void): Timer {
    return this.#actor.timers.start(n, false, () => this.#guard(fn(this)));
  }

  everyTicks(n: number, fn: (ctx: Context) => void): Timer {
    return this.#actor.timers.start(n, true, () => this.#guard(fn(this)));
  }

  /** Stops a timer, and reports whether it was still to fire. */
  cancel(timer: Timer): boolean {
    return this.#actor.timers.stop(timer);
  }
}
