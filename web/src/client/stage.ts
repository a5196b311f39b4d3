import type { Actor, BehaviourType } from "../actors/behaviour.js";
import type { Game } from "../actors/game.js";
import type { SpawnOptions } from "../actors/scene.js";
import type { Instance } from "../cell/instance.js";
import { destroy, spawn } from "../cell/lifecycle.js";
import * as limits from "../limits.js";
import type { Link } from "../link/link.js";
import { type Reason, TroupeError } from "../reasons.js";
import type { Reporter } from "../report.js";
import { Clock } from "./clock.js";
import { Foresight } from "./foresight.js";
import { Level } from "./level.js";
import { Requests } from "./requests.js";
import { Seats } from "./seats.js";

/** Starts the ids of what a client spawns, above all of the server's. */
export const localIDs = 3 * 2 ** 51;

/** The client's actors, the turns in which their code runs, and what they share. It does no I/O. */
export class Stage {
  readonly game: Game;
  readonly report: Reporter;
  readonly actors = new Map<number, Instance>();
  /** The actors that tick or have timers, in the order that they began to. */
  readonly active = new Set<Instance>();
  readonly foresight = new Foresight(this);
  readonly requests = new Requests(this);
  /** These belong to the present connection. */
  link!: Link;
  clock = new Clock();
  seats = new Seats([]);
  tickRate = 30;
  level = new Level(this, "");
  gameInstance: Instance | undefined;
  /** The tick that is running, or between updates the coming one. */
  tick = 1;
  /** The actor whose callback is running. */
  running: Instance | undefined;
  /** The runtime is at work, and will deliver the mail. */
  busy = false;
  /** Reads find actors where the player saw them. */
  rewound = false;
  /** Why all actors are ending, if they are. */
  clearing: Reason | undefined;
  predicting = true;
  /** Over how many milliseconds a correction is shown. */
  smoothing = 150;
  predictedTicks = 0;
  corrections = 0;
  readonly #mail: [Instance | undefined, () => void][] = [];
  readonly #attached = new Set<Instance>();
  /** Counts the notifying references, by target and then by holder. */
  readonly #referrers = new Map<number, Map<Instance, number>>();
  #lastID = localIDs;

  constructor(game: Game, report: Reporter) {
    this.game = game;
    this.report = report;
  }

  /** The tick as game code sees it, which in a step that runs again is a past one. */
  get present(): number {
    return this.running?.prediction?.stepping?.tick ?? this.tick;
  }

  get leadTicks(): number {
    return limits.ticks(this.link.limits.leadMs, this.tickRate);
  }

  get hasMail(): boolean {
    return this.#mail.length > 0;
  }

  get mailIsFull(): boolean {
    return this.#mail.length >= limits.mailbox;
  }

  spawn<B extends Actor>(type: BehaviourType<B>, options: SpawnOptions<B>): number {
    return spawn(this, type, options);
  }

  destroy(id: number): TroupeError | undefined {
    return destroy(this, id);
  }

  newID(): number {
    return ++this.#lastID;
  }

  /** Returns some of the actors, by id. */
  select(wanted: (actor: Instance) => unknown): Instance[] {
    return [...this.actors.values()].filter(wanted).sort((a, b) => a.id - b.id);
  }

  /** Returns by how many ticks, in eighths, what the player last saw is behind a tick. */
  viewAge(tick: number): number {
    const { view } = this.clock;
    // It is never rounded into the next tick, in which an actor may have teleported or appeared.
    const eighths = Math.min(Math.round((view % 1) * limits.viewParts), limits.viewParts - 1);
    return Math.min(Math.max(tick - Math.floor(view) - eighths / limits.viewParts, 0), 2 ** 28);
  }

  sendInput({ replica }: Instance, data: Uint8Array): void {
    const { steering, packer } = this.link;
    if (replica) steering.input(replica.channel, data, this.viewAge(packer.tick) * limits.viewParts);
  }

  /** Runs game code as a turn of an actor that has not ended, or of none. An exception ends the actor. */
  run(actor: Instance | undefined, fn: () => void): void {
    if (actor?.ended) return;
    if (actor && actor === this.running) {
      fn();
      return;
    }
    const { running, busy } = this;
    [this.running, this.busy] = [actor, true];
    try {
      fn();
      if (actor?.doomed) for (const part of actor.parts()) part.end(actor.doomed);
    } catch (thrown) {
      this.report.panicked(actor?.schema.name ?? "the game", thrown);
      if (actor) actor.doomed = "actor_panicked";
    }
    this.running = running;
    if (actor?.doomed && !actor.ended) this.#bury(actor, actor.doomed);
    this.busy = busy;
    if (!busy) this.settle();
  }

  /** Takes what a callback has returned. If that is a promise, its rejection counts as an exception. */
  guard(actor: Instance | undefined, result: unknown): void {
    if (!(result instanceof Promise)) return;
    result.catch((thrown) => {
      // An actor that ends while it awaits a reply has done nothing wrong.
      if (actor?.ended && thrown instanceof TroupeError) this.report.miss(thrown.reason);
      else if (actor?.ended) this.report.panicked(actor.schema.name, thrown);
      else
        this.run(actor, () => {
          throw thrown;
        });
    });
  }

  /** Runs game code in the next round, or between updates at once. */
  post(actor: Instance | undefined, fn: () => void): void {
    this.#mail.push([actor, fn]);
    if (!this.busy) this.settle();
  }

  /** Delivers the mail, in a bounded number of rounds. */
  settle(): void {
    const { busy } = this;
    this.busy = true;
    for (let round = 0; this.hasMail && round < limits.rounds; round++) {
      for (const [actor, fn] of this.#mail.splice(0)) this.run(actor, fn);
    }
    this.busy = busy;
  }

  /** Ends an actor ahead of its mail. */
  end(actor: Instance, why: Reason): void {
    this.run(actor, () => actor.doom(why));
  }

  #bury(actor: Instance, why: Reason): void {
    const { level } = this;
    const at = actor.movement.world();
    actor.ended = true;
    for (const part of actor.parts()) part.forgetRefs();
    this.seats.note(actor, undefined);
    this.foresight.forget(actor);
    if (level.state === actor.id) level.state = 0;
    if (level.placed.get(actor.key) === actor.id) level.placed.delete(actor.key);
    if (actor === this.gameInstance) this.link.fail(new TroupeError(why, "", actor.schema.name));
    this.actors.delete(actor.id);
    this.active.delete(actor);
    this.#attached.delete(actor);
    for (const target of actor.watched) target.watchers.delete(actor);
    for (const [watcher, handlers] of actor.watchers) {
      watcher.watched.delete(actor);
      for (const tell of handlers) this.post(watcher, () => tell(why));
    }
    for (const { movement } of this.#attached) {
      if (movement.parent === actor.id) movement.loseParent(at);
    }
    this.renotify(actor.id);
  }

  /** Is called when an actor's parent may have changed. */
  noteParent(actor: Instance): void {
    if (actor.movement.parent && !actor.ended) this.#attached.add(actor);
    else this.#attached.delete(actor);
  }

  /** Counts a holder's references to some actors up or down. */
  refer(holder: Instance, targets: readonly number[], by: number): void {
    for (const target of targets) {
      const holders = this.#referrers.get(target) ?? new Map<Instance, number>();
      const count = (holders.get(holder) ?? 0) + by;
      if (count > 0) holders.set(holder, count);
      else holders.delete(holder);
      if (holders.size > 0) this.#referrers.set(target, holders);
      else this.#referrers.delete(target);
    }
  }

  /** Runs onRep for the references to an actor that has arrived or left. */
  renotify(target: number): void {
    const holders = [...(this.#referrers.get(target)?.keys() ?? [])].filter(({ id }) => id !== target);
    for (const holder of holders.sort((a, b) => a.id - b.id)) {
      this.run(holder, () => {
        for (const part of holder.parts()) part.renotify(target);
      });
    }
  }

  /** Ends every actor but the game instance. Each caller gets its answer first. */
  clear(why: Reason): void {
    this.requests.fail("disconnected");
    this.settle();
    this.#referrers.clear();
    this.foresight.clear();
    this.clearing = why;
    for (const actor of this.select((actor) => actor !== this.gameInstance)) this.end(actor, why);
    this.clearing = undefined;
  }
}
