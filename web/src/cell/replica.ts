import { type PartVersion, partOf, type Version } from "../codec/versions.js";
import type { Channel } from "../link/channel.js";
import type { Amendment, Opening, Standing } from "../link/events.js";
import type { Instance } from "./instance.js";
import { Prediction } from "./prediction.js";
import { Update } from "./update.js";

/** What the client's copy knows of the server's actor. */
export class Replica {
  readonly channel: Channel;
  standing: Standing;
  /** It is set while the client runs the actor ahead of the server. */
  prediction: Prediction | undefined;
  /** The newest block that was applied. */
  applied: Version;
  readonly #actor: Instance;
  /** The tick of the last amendment. An older block would undo it. */
  #floor = 0;
  /** An overtaken amendment has shown fields that the applied block hides. */
  #lent = false;

  constructor(actor: Instance, channel: Channel, { standing, state }: Opening) {
    this.#actor = actor;
    this.channel = channel;
    this.standing = standing;
    this.applied = state;
  }

  /** Sets the whole state of a new copy, and begins it. */
  arrive({ state, initial }: Opening): void {
    const update = new Update(this.#actor, state.tick);
    this.#adopt(state);
    update.take(state, false);
    update.tick = 0; // No amendment can bring these again.
    if (initial) update.take(initial, true);
    this.#follow(update, state.tick);
    update.announce();
  }

  /** Adds the components of a version that the actor lacks, unless their class is unknown here. */
  #adopt({ components }: Version): void {
    const actor = this.#actor;
    for (const { id, key, class: of } of components) {
      const local = of.local && actor.stage.game.get(of.name);
      if (!local) actor.stage.report.refuse("unknown", of.name);
      else if (!actor.part(id)) actor.insert(local, id, key);
    }
  }

  /** Applies a block, unless a newer one has been. A pawn's last state is no correction, as nothing follows it. */
  apply(state: Version, last: boolean): void {
    if (state.tick <= this.applied.tick || state.tick < this.#floor) return;
    const actor = this.#actor;
    const update = new Update(actor, state.tick);
    [this.applied, this.#lent] = [state, false];
    this.prediction?.checkTaint();
    update.take(state, false);
    const correction = this.prediction?.reconcile(update, state.tick);
    update.announce();
    if (!correction || last) return;
    if (!correction.teleported) actor.stage.corrections++;
    actor.root.run("corrected", correction);
  }

  /** Changes the standing and the components, as of a tick. Blocks can overtake an amendment, so its values may be old. */
  amend({ standing, revealed, removed }: Amendment, tick: number): void {
    const actor = this.#actor;
    const changed = (["owner", "owned", "autonomous", "seat"] as const).some(
      (key) => standing[key] !== this.standing[key],
    );
    this.#floor = Math.max(this.#floor, tick);
    for (const id of removed) {
      const part = id ? actor.part(id) : undefined;
      if (part) actor.remove(part);
    }
    const update = new Update(actor, 0);
    if (this.#lent && (changed || tick > this.applied.tick)) this.#withdraw(update);
    update.tick = tick;
    if (revealed) this.#reveal(update, revealed);
    this.standing = standing;
    this.#follow(update, tick);
    update.announce();
    if (changed) actor.runParts("roleChanged");
  }

  #reveal(update: Update, revealed: Version): void {
    this.#adopt(revealed);
    if (this.applied.tick < revealed.tick) update.take(revealed, true);
    else for (const remote of [revealed.root, ...revealed.components]) this.#revealLate(update, remote, revealed.tick);
  }

  /** Sets what an overtaken amendment has of a part, and no newer block has carried. */
  #revealLate(update: Update, remote: PartVersion, tick: number): void {
    const part = this.#actor.part(remote.id);
    if (!part) return;
    const { known, history } = part;
    const newer = partOf(this.applied, remote.id);
    if (!newer && history.carriedAt < tick) {
      update.set(part, remote, true);
      return;
    }
    const mask = remote.mask.map((visible, i) => {
      // No later amendment would withdraw these, and the newer block has them if they are visible.
      const condition = remote.class.fields[i]?.local?.condition;
      const switched = condition === "CUSTOM" || condition === "AUDIENCE";
      return visible && !known?.mask[i] && !switched && (history.hiddenAt[i] ?? 0) < tick;
    });
    this.#lent ||= mask.includes(true);
    update.set(part, { ...remote, mask }, true);
    if (!known && newer) {
      update.set(part, newer, true);
      history.note(newer.mask, this.applied.tick, false);
    }
  }

  /** Hides what only an overtaken amendment has shown, as no further block may come to. */
  #withdraw(update: Update): void {
    this.#lent = false;
    for (const part of this.#actor.parts()) {
      const { known } = part;
      const newest = partOf(this.applied, part.id);
      if (known && newest)
        update.set(part, { ...known, mask: known.mask.map((had, i) => had && Boolean(newest.mask[i])) }, false);
    }
  }

  /** Whether the client would predict the actor under a standing. */
  predicts(standing: Standing): boolean {
    return standing.autonomous && this.#actor.steps && this.#actor.stage.predicting;
  }

  /** Starts or stops predicting, as of a tick of the server's. */
  #follow(update: Update, tick: number, wanted = this.predicts(this.standing)): void {
    if (wanted) {
      this.prediction ??= new Prediction(this.#actor, Math.max(tick, this.applied.tick));
    } else if (this.prediction) {
      const { prediction } = this;
      this.prediction = undefined;
      prediction.abandon(update);
    }
  }

  /** Starts or stops predicting with no word from the server. */
  setPredicting(on: boolean): void {
    const update = new Update(this.#actor, 0);
    this.#follow(update, 0, on);
    update.announce();
  }
}
