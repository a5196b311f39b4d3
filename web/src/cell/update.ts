import type { PartVersion, Version } from "../codec/versions.js";
import { type Property, sameValue, type Value } from "../schema/class.js";
import { unset } from "../schema/message.js";
import type { Instance } from "./instance.js";
import type { Part } from "./part.js";

/** An onRep that is due. was is the old value as blocks carry it. */
interface Notice {
  readonly part: Part;
  readonly field: Property;
  readonly old: unknown;
  readonly was: Value;
}

/** A value for a field, or with none its default. */
export type Write = readonly [Property, Value | undefined];

/** Sets the server's values in a replica, and remembers whom to notify once all of them are set. */
export class Update {
  /** That of the values, or 0 if they are ones that were held already. */
  tick: number;
  readonly #actor: Instance;
  readonly #notices: Notice[] = [];
  readonly #touched = new Set<Part>();

  constructor(actor: Instance, tick: number) {
    this.#actor = actor;
    this.tick = tick;
  }

  /** Sets the values of a version. A partial one hides nothing. */
  take({ root, components }: Version, partial: boolean): void {
    for (const remote of [root, ...components]) {
      const part = this.#actor.part(remote.id);
      if (part) this.set(part, remote, partial);
    }
  }

  /** Applies the fields that the server has changed, revealed or hidden. */
  set(part: Part, remote: Pick<PartVersion, "class" | "mask" | "values">, partial: boolean): void {
    part.known ??= { class: remote.class, values: [...remote.class.blank], mask: [] };
    const { known, history } = part;
    if (known.class !== remote.class) return;
    const writes: Write[] = [];
    remote.class.fields.forEach(({ local }, i) => {
      const had = known.mask[i];
      const value = remote.mask[i] ? remote.values[i] : undefined;
      if (value === undefined ? !had || partial : had && sameValue(known.values[i], value)) return;
      if (value !== undefined) known.values[i] = value;
      else if (this.tick) history.hide(i);
      if (!local) this.#actor.stage.report.miss("unknown");
      if (!local || (value === undefined && !clears(local))) return;
      this.#touched.add(part);
      // A pawn is ahead of a predicted value, so reconciling decides what becomes of that.
      if (!(had && value !== undefined && local.predicted && this.#actor.prediction)) writes.push([local, value]);
    });
    if (this.tick) history.note(remote.mask, this.tick, partial);
    known.mask = partial ? remote.mask.map((visible, i) => visible || Boolean(known.mask[i])) : remote.mask;
    this.write(part, writes);
  }

  /** Empties every field before it fills any, because the members of a oneof share their place. */
  write(part: Part, writes: readonly Write[]): void {
    const { state } = part;
    for (const [field] of writes) {
      if (field.onRep && !this.#notices.some((notice) => notice.part === part && notice.field === field)) {
        this.#notices.push({ part, field, old: state[field.key], was: part.capture(field) });
      }
      if (field.number > 0) state[field.key] = unset(field);
    }
    for (const [field, value] of writes) {
      try {
        if (field.number < 0) this.#actor.movement.setNumber(field.index, Number(value));
        else part.schema.fill(state, field, value);
      } catch (thrown) {
        this.#actor.stage.report.badValue(part.subject(field.name), thrown);
      }
      if (field.onRep) part.trackRefs(field);
    }
  }

  /** Runs beginPlay for the parts that are new, then onRep by part and field number, and then postRepNotifies. */
  announce(): void {
    const due = this.#notices
      .filter(({ part, field, was }) => (field.notifyAlways && part.begun) || !sameValue(part.capture(field), was))
      .sort((a, b) => a.part.id - b.part.id || a.field.number - b.field.number);
    for (const part of this.#actor.parts()) part.begin();
    for (const { part, field, old } of due) {
      if (!part.removed) part.run(field.onRep as string, old);
    }
    for (const part of this.#touched) {
      if (!part.removed) part.run("postRepNotifies");
    }
  }
}

/** Reports whether a field returns to its default when blocks stop carrying it. */
function clears({ clearWhenHidden, condition }: Property): boolean {
  return Boolean(clearWhenHidden) && !condition?.startsWith("INITIAL");
}
