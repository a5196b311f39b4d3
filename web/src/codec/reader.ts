import * as limits from "../limits.js";
import { need } from "../reasons.js";
import type { Value } from "../schema/class.js";
import type { RemoteClass } from "../schema/match.js";
import { BitReader, malformed } from "./bits.js";

/** What a block says of one part. */
export interface Change {
  readonly class: RemoteClass;
  readonly mask: boolean[] | undefined;
  /** A number's value is its delta. */
  readonly values: { readonly field: number; readonly value: Value; readonly patched: boolean }[];
}

/** A component in a block's list. It has no change if it is the baseline's, and a key only if it is fresh. */
export interface Listed {
  readonly id: number;
  readonly key?: number | undefined;
  readonly change?: Change;
}

interface Shape {
  readonly class: RemoteClass;
  readonly age: number;
  readonly gap: number;
  readonly zeroed: boolean;
  readonly masked: boolean;
  readonly parts: boolean;
  readonly fields: readonly number[];
}

/** A parsed block, which baselines turn into a version. */
export interface Block {
  readonly serial: number;
  readonly tick: number;
  readonly shape: Shape;
  readonly root: Change;
  readonly components: Listed[] | undefined;
}

/** The number of contexts for values. The one after them is for serials. */
const contexts = 64;

/** Parses the blocks of one tick, and throws if they are malformed. */
export class Reader {
  readonly #bits: BitReader;
  readonly #tick: number;
  readonly #classes: readonly RemoteClass[];
  readonly #contexts = new BigUint64Array(contexts + 1);
  #serial = 0;
  #last: Shape | undefined;
  #previous: Shape | undefined;

  constructor(stream: Uint8Array, tick: number, classes: readonly RemoteClass[]) {
    this.#bits = new BitReader(stream);
    this.#tick = tick;
    this.#classes = classes;
  }

  /** Returns nothing at the end of the stream. */
  next(): Block | undefined {
    const bits = this.#bits;
    const code = bits.zeros(3);
    if (code === 3) return undefined;
    if (code > 0) [this.#previous, this.#last] = [this.#last, code === 1 ? this.#previous : this.#shape()];
    const shape = this.#last;
    this.#serial += Number(bits.rice(this.#contexts, contexts)) + 1;
    need(shape && Number.isSafeInteger(this.#serial), malformed);
    const mask = this.#mask(shape.class, shape.masked);
    const root = this.#change(shape.class, mask, shape.fields, shape.age === 0 || shape.zeroed);
    const components = shape.parts ? this.#components() : undefined;
    bits.checkEnd();
    return { serial: this.#serial, tick: this.#tick, shape, root, components };
  }

  #class(component: boolean): RemoteClass {
    const found = this.#classes[this.#bits.below()];
    need(found?.component === component, malformed);
    return found;
  }

  #shape(): Shape {
    const bits = this.#bits;
    const of = this.#class(false);
    const [age, gap] = [bits.below(this.#tick + 1), bits.below(limits.baselines + 1)];
    const [zeroed, masked, parts] = [bits.flag(), bits.flag(), bits.flag()];
    need(gap === 0 || (age >= 1 && age <= limits.baselines && !zeroed && !masked), malformed);
    return { class: of, age, gap, zeroed, masked, parts, fields: bits.list(of.fields.length) };
  }

  #mask(of: RemoteClass, present: boolean): boolean[] | undefined {
    return present ? of.fields.map(() => this.#bits.flag()) : undefined;
  }

  #change(of: RemoteClass, mask: boolean[] | undefined, fields: readonly number[], absolute: boolean): Change {
    const bits = this.#bits;
    const values = fields.map((field) => {
      if (of.fields[field]?.blob) return { field, patched: bits.flag(), value: bits.bytes() };
      const u = bits.rice(this.#contexts, (23 * of.index + field + (absolute ? contexts / 2 : 0)) % contexts);
      return { field, patched: false, value: u & 1n ? -((u + 1n) >> 1n) : u >> 1n };
    });
    return { class: of, mask, values };
  }

  #components(): Listed[] {
    const bits = this.#bits;
    let id = 0;
    return Array.from({ length: bits.below(limits.components + 1) }, (): Listed => {
      id += bits.below(Number.MAX_SAFE_INTEGER - id) + 1;
      if (bits.flag()) return { id };
      const fresh = bits.flag();
      const of = this.#class(true);
      const key = fresh ? bits.below(2 ** 32) : undefined;
      const mask = this.#mask(of, bits.flag());
      return { id, key, change: this.#change(of, mask, bits.list(of.fields.length), fresh) };
    });
  }
}
