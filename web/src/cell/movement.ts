import { type Point, Rotation, Transform, Vec3 } from "../geom.js";
import { chain } from "../limits.js";
import { builtin } from "../schema/class.js";
import { quantise, type Step, unquantise } from "../schema/step.js";
import type { Instance } from "./instance.js";

/** The fields that every actor has. */
export class Movement {
  /** As blocks carry them. */
  readonly numbers: number[] = Array(builtin.count).fill(0);
  /** Position, rotation and velocity as they were set, which lie within half a step of those. */
  readonly #floats: number[] = Array(builtin.teleports).fill(0);
  readonly #actor: Instance;
  /** Where the parent anchoredTo was when it was last located. */
  #anchor = new Transform();
  #anchoredTo = 0;
  #resolving = false;

  constructor(actor: Instance) {
    this.#actor = actor;
  }

  /** Relative to the parent, if there is one. */
  get local(): Transform {
    const f = this.#floats;
    return new Transform(new Vec3(f[0], f[1], f[2]), new Rotation(f[3], f[4], f[5]));
  }

  get velocity(): Vec3 {
    return new Vec3(...this.#floats.slice(builtin.velocity));
  }

  get teleports(): number {
    return this.numbers[builtin.teleports] as number;
  }

  get parent(): number {
    return this.numbers[builtin.parent] as number;
  }

  set parent(id: number) {
    this.numbers[builtin.parent] = id;
  }

  /** Counts a spawn by the running step, and returns the count. */
  countSpawn(): number {
    return this.#increment(builtin.spawns);
  }

  #increment(i: number): number {
    this.numbers[i] = (this.numbers[i] as number) + 1;
    return this.numbers[i];
  }

  #step(i: number): Step {
    return this.#actor.schema.fields[i]?.step as Step;
  }

  /** Sets a field as a block carries it. */
  setNumber(i: number, n: number): void {
    this.numbers[i] = n;
    if (i < builtin.teleports) this.#floats[i] = unquantise(this.#step(i), n);
  }

  /** Rounds the floats to their steps. */
  snap(): void {
    for (const [i, n] of this.numbers.entries()) this.setNumber(i, n);
  }

  /** Sets the floats from one on, or reports that it cannot and sets none. */
  #set(first: number, member: string, ...floats: number[]): boolean {
    try {
      this.numbers.splice(first, floats.length, ...floats.map((v, i) => quantise(this.#step(first + i), v)));
      this.#floats.splice(first, floats.length, ...floats);
      return true;
    } catch (thrown) {
      this.#actor.stage.report.badValue(`${this.#actor.schema.name}.${member}`, thrown);
      return false;
    }
  }

  place({ position: p, rotation: r }: Transform): boolean {
    return this.#set(builtin.position, "setOffset", p.x, p.y, p.z, r.yaw, r.pitch, r.roll);
  }

  moveTo(point: Point): boolean {
    const p = this.parent ? this.#locateParent().offset(new Transform(Vec3.of(point))).position : point;
    return this.#set(builtin.position, "setPosition", p.x, p.y, p.z);
  }

  teleport(point: Point): void {
    if (this.moveTo(point)) this.#increment(builtin.teleports);
  }

  turnTo(rotation: Rotation): void {
    const r = this.parent ? this.#locateParent().offset(new Transform(new Vec3(), rotation)).rotation : rotation;
    this.#set(builtin.rotation, "setRotation", r.yaw, r.pitch, r.roll);
  }

  setVelocity(v: Vec3): void {
    this.#set(builtin.velocity, "setVelocity", v.x, v.y, v.z);
  }

  /** Returns the transform with those of the parents applied. */
  world(depth = 0): Transform {
    return this.parent ? this.#locateParent(depth).compose(this.local) : this.local;
  }

  /** Whether it has a parent that the client has never located. */
  get adrift(): boolean {
    this.world();
    return this.parent !== 0 && this.#anchoredTo !== this.parent;
  }

  /** A parent that the client no longer has stays where it was last seen. */
  #locateParent(depth = 0): Transform {
    const parent = this.#actor.stage.actors.get(this.parent);
    // Updates to different actors have no order, so the client can hold a cycle or too long a chain.
    if (parent && !this.#resolving && depth < chain) {
      this.#resolving = true;
      [this.#anchor, this.#anchoredTo] = [parent.movement.world(depth + 1), parent.id];
      this.#resolving = false;
    }
    return this.#anchor;
  }

  /** Is told that the parent has ended at some place. */
  loseParent(at: Transform): void {
    [this.#anchor, this.#anchoredTo] = [at, this.parent];
    if (this.#actor.replica) return;
    this.parent = 0;
    this.place(at.compose(this.local));
  }
}
