import { takeCall } from "../cell/calls.js";
import { Instance } from "../cell/instance.js";
import { Replica } from "../cell/replica.js";
import type { Channel } from "../link/channel.js";
import type { ActorEvent, Event, LevelEvent, Opening } from "../link/events.js";
import { extract } from "../lists.js";
import { Close_Cause } from "../pb/wire.troupe.js";
import { Level } from "./level.js";
import { localIDs, type Stage } from "./stage.js";

/** Does to the client's actors what the server has said. */
export class Cast {
  readonly #stage: Stage;
  /** The events that wait for the interpolated timeline. */
  readonly #delayed: ActorEvent[] = [];
  /** For each pawn that has begun or ceased to be predicted in this update, what hides its jump. */
  readonly #switched = new Map<Instance, () => void>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  get delaying(): boolean {
    return this.#delayed.length > 0;
  }

  #copyOf(channel: Channel): Instance | undefined {
    const actor = this.#stage.actors.get(channel.actor);
    return actor?.replica?.channel === channel ? actor : undefined;
  }

  /**
   * Handles an event, or holds it for the interpolated timeline if its class asks for that. Any
   * other but a block first brings out those that are held for its actor, so that their order stands.
   */
  take(event: Event): void {
    if (event.kind === "level") {
      if (event.level) this.release(() => true);
      this.#enter(event);
      return;
    }
    const actor = this.#copyOf(event.channel);
    const delayable = event.kind === "call" || (event.kind === "close" && event.cause === Close_Cause.DESTROYED);
    if (delayable && actor?.schema.spec.delayEvents && !actor.autonomous && !actor.foreseen) {
      // A server cannot fill memory by stamping events with ticks that never come.
      if (this.#delayed.push(event) > this.#stage.link.limits.reliableCalls)
        this.#handle(this.#delayed.shift() as ActorEvent);
      return;
    }
    if (event.kind !== "state") this.release(({ channel }) => channel.actor === event.channel.actor);
    this.#handle(event);
  }

  release(due: (event: ActorEvent) => boolean): void {
    for (const event of extract(this.#delayed, due)) this.#handle(event);
  }

  /** Handles the events whose tick the interpolated timeline has reached. */
  releaseDue(): void {
    const { clock, tickRate } = this.#stage;
    this.release(({ tick, channel }) => tick + (channel.class?.local?.lag(tickRate) ?? 0) <= clock.view);
  }

  #enter({ level, gone }: LevelEvent): void {
    const stage = this.#stage;
    if (level && stage.level.entered) stage.clear("travelled");
    if (level) stage.level = new Level(stage, level.level);
    stage.level.noteGone(gone);
    if (level) stage.level.enter(level);
  }

  #handle(event: ActorEvent): void {
    const stage = this.#stage;
    if (event.kind === "open") this.#arrive(event, event.channel);
    else if (event.kind === "reply") stage.requests.take(event.reply);
    else if (event.kind === "close") stage.requests.fail("no_actor", event.channel);
    const actor = this.#copyOf(event.channel);
    const replica = actor?.replica;
    if (!replica) {
      if (event.kind === "call") stage.report.miss("no_actor");
      return;
    }
    if (event.kind === "state") {
      const was = replica.prediction && actor.motion.pose();
      stage.run(actor, () => replica.apply(event.state, event.last));
      if (was) actor.motion.smooth(was);
      actor.motion.track(event.tick);
    } else if (event.kind === "amend") {
      this.#noteSwitch(actor, replica.predicts(event.standing));
      stage.seats.note(actor, event.standing);
      stage.run(actor, () => replica.amend(event, event.tick));
    } else if (event.kind === "call") {
      stage.run(actor, () => takeCall(actor, event.call, event.tick));
    } else if (event.kind === "close") {
      this.#close(actor, event.cause);
    }
    stage.noteParent(actor);
  }

  #arrive(opening: Opening, channel: Channel): void {
    const stage = this.#stage;
    const { name, local } = opening.state.root.class;
    const of = local && stage.game.get(name);
    if (!of || stage.actors.has(channel.actor) || channel.actor >= localIDs) {
      stage.report.refuse("unknown", name);
      return;
    }
    const actor = this.#construct(() => new Instance(stage, of, channel.actor), name);
    if (!actor) return;
    const replica = new Replica(actor, channel, opening);
    [actor.replica, actor.key] = [replica, opening.key];
    if (!opening.standing.owned) actor.motion.since = opening.state.tick;
    if (opening.origin) {
      stage.settle(); // Stand-ins that this update has dismissed or spawned end or begin first.
      stage.foresight.replace(actor, opening.origin);
    }
    stage.actors.set(actor.id, actor);
    if (actor.key) stage.level.placed.set(actor.key, actor.id);
    if (of.schema.spec.kind === "GAME_STATE") stage.level.state = actor.id;
    stage.seats.note(actor, opening.standing);
    stage.run(actor, () => replica.arrive(opening));
    if (actor.ended) return;
    actor.motion.restart();
    actor.wake();
    stage.renotify(actor.id);
  }

  #construct(construct: () => Instance, name: string): Instance | undefined {
    try {
      return construct();
    } catch (thrown) {
      this.#stage.report.panicked(name, thrown);
      return undefined;
    }
  }

  /** Starts the game instance, which lasts as long as the client, and reports whether it could. */
  begin(): boolean {
    const stage = this.#stage;
    const of = stage.game.classes.findLast(({ schema }) => schema.spec.kind === "GAME_INSTANCE");
    const actor = of && this.#construct(() => new Instance(stage, of, stage.newID()), of.schema.name);
    if (!actor) return !of;
    stage.gameInstance = actor;
    stage.actors.set(actor.id, actor);
    stage.run(actor, () => {
      actor.equip();
      actor.begin();
    });
    return true;
  }

  #close(actor: Instance, cause: Close_Cause): void {
    const stage = this.#stage;
    if (cause !== Close_Cause.TORN_OFF) {
      stage.end(
        actor,
        cause === Close_Cause.DESTROYED ? "destroyed" : cause === Close_Cause.TRAVELLED ? "travelled" : "not_relevant",
      );
      return;
    }
    stage.seats.note(actor, undefined);
    stage.run(actor, () => {
      actor.replica?.setPredicting(false);
      actor.replica = undefined;
      actor.startLifespan();
      actor.runParts("roleChanged");
      actor.wake();
    });
  }

  #noteSwitch(actor: Instance, predicting: boolean): boolean {
    const switches = Boolean(actor.prediction) !== predicting;
    if (switches && !this.#switched.has(actor)) this.#switched.set(actor, actor.motion.switchTimeline());
    return switches;
  }

  /** Starts or stops predicting the pawns, if the game has asked for that since the last update. */
  followPredicting(): void {
    for (const pawn of this.#stage.seats.pawns()) {
      const { replica } = pawn;
      const wanted = replica?.predicts(replica.standing) ?? false;
      if (this.#noteSwitch(pawn, wanted)) this.#stage.run(pawn, () => replica?.setPredicting(wanted));
    }
  }

  smoothSwitches(): void {
    for (const smooth of this.#switched.values()) smooth();
    this.#switched.clear();
  }
}
