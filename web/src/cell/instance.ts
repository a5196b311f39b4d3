import type { Behaviour, BehaviourType } from "../actors/behaviour.js";
import type { Class } from "../actors/class.js";
import { Context } from "../actors/context.js";
import { noBytes } from "../bytes.js";
import { Motion } from "../client/display.js";
import type { Stage } from "../client/stage.js";
import { chain, ticks } from "../limits.js";
import type { Reason } from "../reasons.js";
import type { ClassSchema } from "../schema/class.js";
import { Movement } from "./movement.js";
import { Part } from "./part.js";
import type { Prediction } from "./prediction.js";
import type { Replica } from "./replica.js";
import { Timers } from "./timers.js";

/** One actor on the client. */
export class Instance {
  readonly stage: Stage;
  readonly id: number;
  readonly schema: ClassSchema;
  readonly context: Context;
  readonly root: Part;
  readonly movement = new Movement(this);
  readonly timers = new Timers(this);
  readonly motion: Motion;
  /** Who wants to know of its end, and whose ends it wants to know of. */
  readonly watchers = new Map<Instance, ((why: Reason) => void)[]>();
  readonly watched = new Set<Instance>();
  /** The calls of steps that await their twin, oldest first. */
  readonly twins: string[] = [];
  /** It is unset if the client has authority. Only then does localOwner count. */
  replica: Replica | undefined;
  localOwner = 0;
  /** That under which the level placed it. */
  key = "";
  /** A step spawned it, or it has replaced such an actor. */
  standIn = false;
  foreseen = false;
  /** Its tick hooks are switched off. */
  paused = false;
  /** Why it ends with this turn, if it does. */
  doomed: Reason | undefined;
  ended = false;
  /** The root and then the components by id. It is replaced, and never changed. */
  #parts: readonly Part[];
  #lastComponent = 0;

  /** It runs the game's constructor. */
  constructor(stage: Stage, of: Class, id: number) {
    this.stage = stage;
    this.id = id;
    this.schema = of.schema;
    this.context = new Context(this);
    this.motion = new Motion(this);
    this.root = new Part(this, of, 0, 0);
    this.#parts = [this.root];
  }

  get prediction(): Prediction | undefined {
    return this.replica?.prediction;
  }

  get replaying(): boolean {
    return this.prediction?.replaying ?? false;
  }

  get autonomous(): boolean {
    return this.replica?.standing.autonomous ?? false;
  }

  get steps(): boolean {
    return Boolean(this.schema.spec.predicted) && this.root.has("step");
  }

  /** Whether it is of the kinds that make up the world. */
  get physical(): boolean {
    return this.schema.spec.kind === "ACTOR" || this.schema.spec.kind === "PAWN";
  }

  get owner(): number {
    return this.replica?.standing.owner ?? (this.stage.actors.has(this.localOwner) ? this.localOwner : 0);
  }

  /** The seat of the player at the top of its chain of owners, or -1. */
  get seat(): number {
    let actor: Instance | undefined = this;
    for (let depth = 0; actor && !actor.replica && depth < chain; depth++)
      actor = this.stage.actors.get(actor.localOwner);
    return actor?.replica?.standing.owned ? actor.replica.standing.seat : -1;
  }

  parts(): readonly Part[] {
    return this.#parts;
  }

  part(id: number): Part | undefined {
    return this.#parts.find((part) => part.id === id);
  }

  behaviours<B extends Behaviour>(type: BehaviourType<B>): B[] {
    return this.#parts.map(({ behaviour }) => behaviour).filter((behaviour) => behaviour instanceof type) as B[];
  }

  insert(of: Class, id = this.#lastComponent + 1, key = 0): Part {
    const part = new Part(this, of, id, key);
    this.#lastComponent = Math.max(this.#lastComponent, id);
    this.#parts = [...this.#parts, part].sort((a, b) => a.id - b.id);
    this.wake();
    return part;
  }

  /** Adds the components that each actor of its class starts with. Those of a replica are the server's to say. */
  equip(): void {
    for (const name of this.schema.spec.components ?? []) this.insert(this.stage.game.get(name) as Class);
  }

  remove(part: Part): void {
    part.end("destroyed");
    part.removed = true;
    part.forgetRefs();
    this.#parts = this.#parts.filter((other) => other !== part);
  }

  /** Runs a hook of each part that stays meanwhile. */
  runParts(hook: string): void {
    for (const part of this.#parts) {
      if (!part.removed && !this.doomed) part.run(hook);
    }
  }

  /** Begins an actor over which the client has authority. */
  begin(): void {
    this.startLifespan();
    for (const part of this.#parts) part.begin();
    this.wake();
  }

  /** A stand-in has none, as it ends when the server has spoken. */
  startLifespan(): void {
    const { lifespan } = this.schema.spec;
    if (lifespan && !this.standIn)
      this.timers.start(ticks(1000 * lifespan, this.stage.tickRate), false, () => this.doom("destroyed"));
  }

  doom(why: Reason): void {
    this.doomed ??= why;
  }

  /** Whether ticks have anything to run in it. */
  get wantsTurns(): boolean {
    const ticking = () =>
      (this.steps && !this.replica) || this.#parts.some((part) => part.has("tick") || part.has("postTick"));
    return !this.ended && this.root.begun && (this.timers.pending || (!this.paused && ticking()));
  }

  wake(): void {
    if (this.wantsTurns) this.stage.active.add(this);
  }

  /** Runs its share of the start of a tick. */
  turn(): void {
    if (!this.replica) this.motion.markTick();
    this.timers.run(this.stage.tick);
    if (this.paused) return;
    this.runParts("tick");
    if (this.steps && !this.replica && !this.paused && !this.doomed) this.step(noBytes);
  }

  /** Runs step. It starts from just what the server can send, and leaves that, so that both sides compute with the same bits. */
  step(input: Uint8Array): void {
    this.#snap();
    this.root.run("step", this.schema.spec.input?.decode(input));
    this.#snap();
  }

  #snap(): void {
    this.movement.snap();
    for (const part of this.#parts) {
      for (const field of part.schema.fields) {
        const floats = field.step || field.type === "float" || typeof field.type === "object";
        if (field.predicted && field.number > 0 && floats)
          part.state[field.key] = part.schema.expand(field, part.capture(field));
      }
    }
  }
}
