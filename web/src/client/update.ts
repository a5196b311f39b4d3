import { TroupeError } from "../reasons.js";
import { Cast } from "./cast.js";
import { maxCatchUp } from "./clock.js";
import { Level } from "./level.js";
import { Seats } from "./seats.js";
import type { Stage } from "./stage.js";

/** What one update does, on whichever connection the stage has. It does no I/O, and is told the time. */
export class Loop {
  readonly #stage: Stage;
  readonly #cast: Cast;
  /** In milliseconds, if the game has chosen one. */
  readonly #interpolationDelay: number | undefined;
  #begun = false;

  constructor(stage: Stage, interpolationDelay: number | undefined) {
    this.#stage = stage;
    this.#cast = new Cast(stage);
    this.#interpolationDelay = interpolationDelay;
  }

  /** Whether the server has acknowledged every reliable call and answered every prediction, and nothing waits. */
  get settled(): boolean {
    const { link, hasMail, seats, foresight } = this.#stage;
    const unconfirmed = foresight.unconfirmed || seats.pawns().some(({ prediction }) => prediction?.unconfirmed);
    return link.settled && !hasMail && !this.#cast.delaying && !unconfirmed;
  }

  /** Takes what the server has welcomed the client with. */
  adoptTerms(): void {
    const stage = this.#stage;
    const { players, tickRate } = stage.link;
    [stage.seats, stage.tickRate] = [new Seats(players), tickRate];
    stage.clock.delay = ((this.#interpolationDelay ?? 0) * tickRate) / 1000 || Math.max(0.1 * tickRate, 2);
  }

  /** Handles what the server has sent, and runs the ticks whose time has come. It reports whether any did. */
  update(now: number): boolean {
    const stage = this.#stage;
    const cast = this.#cast;
    const { link } = stage;
    const through = this.#steer(now);
    const due = stage.tick <= through;
    if (!this.#begun && !cast.begin())
      link.fail(new TroupeError("actor_panicked", "the game instance could not be made"));
    this.#begun = true;
    cast.followPredicting();
    for (const event of link.inbox.events(now)) {
      this.#runTicks(Math.min(event.tick, through) - 1); // After a long frame, the ticks before an event's stamp come first.
      cast.take(event);
    }
    stage.level.tellGone();
    stage.seats.tellPawns();
    stage.settle();
    this.#runTicks(through, now);
    stage.clock.view = stage.clock.nextView;
    cast.releaseDue();
    stage.settle();
    cast.smoothSwitches();
    return due;
  }

  /** Advances the clock, and returns the last tick that is due. */
  #steer(now: number): number {
    const stage = this.#stage;
    const { link, clock } = stage;
    const { usual, loss } = link.packer.ledger.path;
    const first = !clock.started;
    if (first) this.adoptTerms();
    // Input for a later tick could not be stamped, so a pawn waits for a server that has gone quiet.
    const limit = link.steering.piloted.size > 0 ? link.lastStamp : Infinity;
    const { through, jumped } = clock.advance(now, link.tickRate, {
      heard: link.heard,
      heardAt: link.heardAt,
      roundTrip: usual,
      loss,
      limit,
    });
    if (first) {
      // A new connection may lead to a younger match.
      for (const { timers } of stage.actors.values()) timers.rewind(Math.max(stage.tick - through, 0));
      stage.tick = through;
    } else if (jumped || through > stage.tick + maxCatchUp) {
      stage.tick = Math.max(stage.tick, through);
    }
    link.stamp(stage.tick);
    return through;
  }

  /** The ticks of one update share their packets, which leave after the last if the time is given. */
  #runTicks(through: number, now?: number): void {
    const stage = this.#stage;
    const { link } = stage;
    while (stage.tick <= through && !link.failure) {
      this.#runTick();
      link.outbox.endTick();
      if (stage.tick === through && now !== undefined) link.flush(now);
      link.stamp(++stage.tick);
    }
  }

  #runTick(): void {
    const stage = this.#stage;
    stage.requests.expire();
    for (const actor of [...stage.active]) stage.run(actor, () => actor.turn());
    for (const pawn of stage.seats.pawns()) {
      const { replica, prediction } = pawn;
      if (!replica || !prediction) continue;
      pawn.motion.markTick();
      stage.run(pawn, () => prediction.predict());
      if (prediction.unconfirmed) stage.link.steering.check(replica.channel);
    }
    stage.foresight.expire();
    stage.settle();
    for (const actor of [...stage.active]) {
      if (!actor.paused) stage.run(actor, () => actor.runParts("postTick"));
      if (!actor.wantsTurns) stage.active.delete(actor);
    }
    stage.settle();
  }

  /** Forgets all that came over a connection which has ended. */
  leaveBehind(why: TroupeError): void {
    const stage = this.#stage;
    this.#cast.release(() => true);
    stage.clear(why.reason);
    stage.level = new Level(stage, stage.level.name);
  }

  /** Tells every actor why the client has ended. The game instance is the last to hear. */
  end(why: TroupeError): void {
    const stage = this.#stage;
    this.leaveBehind(why);
    stage.clearing = why.reason;
    if (stage.gameInstance) stage.end(stage.gameInstance, why.reason);
    stage.settle();
  }
}
