import type { Correction } from "../actors/behaviour.js";
import { noBytes } from "../bytes.js";
import { extract } from "../lists.js";
import { builtin, type Property, sameValue, type Value } from "../schema/class.js";
import type { Instance } from "./instance.js";
import type { Part } from "./part.js";
import type { Update, Write } from "./update.js";

/** The values of an actor's parts, in the order of this side's fields. */
type Captured = ReadonlyMap<Part, readonly Value[]>;

/** What went into one step. view is by how many ticks what the player saw was behind. */
interface Stepping {
  readonly tick: number;
  readonly input: Uint8Array;
  readonly view: number;
}

/**
 * How far the client has run its pawn ahead of the server.
 *
 * Invariant: the ticks of the records lie in (confirmed, stepped], in order.
 */
export class Prediction {
  /** The input for the step of a tick. */
  input: { readonly tick: number; readonly data: Uint8Array } | undefined;
  /** The step that is running. */
  stepping: Stepping | undefined;
  /** The steps that are running have run before. */
  replaying = false;
  readonly #actor: Instance;
  readonly #records: (Stepping & { readonly state: Captured })[] = [];
  /** The classes of what the running step has spawned. */
  #spawned: string[] = [];
  /** The pawn as the last step or correction left it. */
  #last: Captured;
  /** The tick that the pawn stands at, that of the server's newest state, and the last in which this side changed it. */
  #stepped: number;
  #confirmed: number;
  #changed = 0;
  /** Something other than a step has changed the pawn. */
  #tainted = false;

  constructor(actor: Instance, tick: number) {
    this.#actor = actor;
    this.#stepped = tick;
    this.#confirmed = tick;
    this.#last = this.#capture();
  }

  /** Whether the server has yet to say what became of a predicted change. */
  get unconfirmed(): boolean {
    return this.#changed > this.#confirmed;
  }

  /** Counts a spawn, and returns how many of its class the running step made before. */
  nextRank(name: string): number {
    this.#spawned.push(name);
    return this.#spawned.filter((other) => other === name).length - 1;
  }

  #capture(): Captured {
    return new Map(this.#actor.parts().map((part) => [part, part.schema.fields.map((field) => part.capture(field))]));
  }

  /** Returns the first tick that is still run again, if the last is the given one. */
  #horizon(last: number): number {
    return last - 2 * this.#actor.stage.leadTicks;
  }

  /** Runs the present tick's step, and sends its input. */
  predict(): void {
    const actor = this.#actor;
    const { stage } = actor;
    const { tick } = stage;
    this.checkTaint();
    if (tick <= this.#stepped || actor.paused || actor.doomed) return;
    const before = this.#last;
    this.#replay([], tick - 1); // The server has had no input in the ticks that a jump passed over.
    const input = this.input?.tick === tick ? this.input.data : noBytes;
    if (input.length > 0) {
      stage.sendInput(actor, input);
      stage.predictedTicks++;
    }
    this.#advance({ tick, input, view: stage.viewAge(tick) });
    extract(this.#records, (record) => record.tick < this.#horizon(tick));
    for (const { part, field, was } of differences(before, this.#last)) {
      if (field.predicted) this.#changed = tick;
      else stage.report.refuse("not_predicted", part.subject(field.name));
      // The server's state will bring no news of what a step has changed.
      if (field.predicted && field.onRep) part.run(field.onRep, part.schema.expand(field, was));
    }
  }

  /** Notices a write to a predicted field from outside a step. */
  checkTaint(): void {
    const now = this.#capture();
    if (differ(this.#last, now)) [this.#tainted, this.#changed] = [true, this.#actor.stage.tick];
    this.#last = now;
  }

  #advance(stepping: Stepping): void {
    [this.stepping, this.#spawned] = [stepping, []];
    try {
      this.#actor.step(stepping.input);
    } finally {
      this.stepping = undefined;
    }
    [this.#last, this.#stepped] = [this.#capture(), stepping.tick];
    this.#records.push({ ...stepping, state: this.#last });
  }

  /** Runs the steps up to a tick, each with the input that it had. */
  #replay(had: readonly Stepping[], through: number): void {
    this.replaying = true;
    try {
      for (let tick = Math.max(this.#stepped + 1, this.#horizon(through)); tick <= through; tick++) {
        this.#advance(had.find((stepping) => stepping.tick === tick) ?? { tick, input: noBytes, view: 0 });
      }
    } finally {
      this.replaying = false;
    }
  }

  /**
   * Compares the server's state for a tick, which the parts know, with the prediction. If they
   * differ, it restores that state and runs the later steps again.
   */
  reconcile(update: Update, tick: number): Correction | undefined {
    const actor = this.#actor;
    const recorded = extract(this.#records, (record) => record.tick <= tick).find((record) => record.tick === tick);
    const property = recorded && this.#compare(recorded.state);
    const again = !recorded || Boolean(property) || this.#tainted;
    const was = actor.movement.local.position;
    this.#confirmed = Math.max(this.#confirmed, tick);
    actor.stage.foresight.unclaim(actor);
    if (again) {
      this.#restore(update);
      const [restored, through] = [this.#capture(), this.#stepped];
      [this.#stepped, this.#tainted, this.#last] = [tick, false, restored];
      this.#replay(this.#records.splice(0), through);
      if (differ(restored, this.#last)) this.#changed = Math.max(this.#changed, this.#stepped);
    }
    const theirs = actor.root.known?.values ?? [];
    actor.stage.foresight.reconciled(actor, Number(theirs[builtin.spawns]), again);
    if (!recorded || !property) return undefined;
    const teleported = [builtin.teleports, builtin.parent].some(
      (i) => recorded.state.get(actor.root)?.[i] !== theirs[i],
    );
    return { tick, property, teleported, offset: actor.movement.local.position.sub(was) };
  }

  /** Returns the name of the first property in which the server disagrees. */
  #compare(predicted: Captured): string | undefined {
    for (const part of this.#actor.parts()) {
      const ours = predicted.get(part);
      const wrong = ours && predictedValues(part).find(([field, value]) => !sameValue(ours[field.index], value));
      if (wrong) return wrong[0].name;
    }
    return undefined;
  }

  #restore(update: Update): void {
    for (const part of this.#actor.parts()) update.write(part, predictedValues(part));
  }

  /** Returns the pawn to what the server last said. */
  abandon(update: Update): void {
    const actor = this.#actor;
    this.#restore(update);
    actor.motion.restart();
    actor.stage.foresight.reconciled(actor, actor.movement.numbers[builtin.spawns] as number, true);
  }
}

/** Returns the server's last value of each predicted field. */
function predictedValues({ known }: Part): Write[] {
  return (
    known?.class.fields.flatMap(({ local }, i) =>
      local?.predicted && known.mask[i] ? [[local, known.values[i]] as const] : [],
    ) ?? []
  );
}

function differences(before: Captured, after: Captured): { part: Part; field: Property; was: Value }[] {
  return [...after].flatMap(([part, values]) => {
    const old = before.get(part);
    const changed = old ? part.schema.fields.filter(({ index }) => !sameValue(old[index], values[index])) : [];
    return changed.map((field) => ({ part, field, was: old?.[field.index] as Value }));
  });
}

function differ(before: Captured, after: Captured): boolean {
  return differences(before, after).some(({ field }) => field.predicted);
}
