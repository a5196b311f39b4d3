import { BinaryReader } from "@bufbuild/protobuf/wire";
import { concat } from "../bytes.js";
import { baselines } from "../limits.js";
import { extract, insertSorted } from "../lists.js";
import { need } from "../reasons.js";
import type { Value } from "../schema/class.js";
import type { RemoteClass } from "../schema/match.js";
import { malformed } from "./bits.js";
import type { Block, Change, Listed } from "./reader.js";

/** An actor's own fields, whose id is 0, or a component's. Outside the mask, values are 0 or empty. */
export interface PartVersion {
  readonly class: RemoteClass;
  readonly id: number;
  readonly key: number;
  readonly mask: readonly boolean[];
  readonly values: readonly Value[];
}

/** The parts of an actor that this client may see at one tick. It never changes. */
export interface Version {
  readonly tick: number;
  readonly root: PartVersion;
  readonly components: readonly PartVersion[];
  /** The size of its blobs. */
  readonly bytes: number;
}

export function partOf(version: Version | undefined, id: number): PartVersion | undefined {
  return id === 0 ? version?.root : version?.components.find((part) => part.id === id);
}

/** How many versions outlast the last block that could name them, for blocks that were overtaken. */
const grace = 4;

/** The newest versions of one channel. */
export class Versions {
  /** Sorted by tick. */
  readonly #kept: Version[] = [];

  get newest(): Version {
    return this.#kept.at(-1) as Version;
  }

  #at(tick: number): Version | undefined {
    return this.#kept.findLast((version) => version.tick === tick);
  }

  /** Keeps and returns a block's version, or returns nothing if a baseline is not kept. */
  add(block: Block, maxBytes: number): Version | undefined {
    const kept = this.#kept;
    const { age, gap } = block.shape;
    const known = this.#at(block.tick);
    if (known) return known;
    need(!kept[0] || kept[0].root.class === block.root.class, malformed);
    const base = age ? this.#at(block.tick - age) : undefined;
    const second = gap ? this.#at(block.tick - age - gap) : undefined;
    if ((age && !base) || (gap && !second)) return undefined;
    const version = resolve(block, maxBytes, base, second);
    insertSorted(kept, version, ({ tick }) => tick);
    const useless = second ? kept.indexOf(second) - grace : 0;
    const oldest = kept[Math.max(useless, kept.length - baselines, 0)] as Version;
    extract(kept, ({ tick }) => tick < oldest.tick);
    return version;
  }
}

/** Makes a block's version. It throws if its blobs come to more than maxBytes. */
export function resolve(block: Block, maxBytes: number, base?: Version, second?: Version): Version {
  const { class: of, age, gap, zeroed } = block.shape;
  const values = (base?.root.values ?? of.blank).map((value, i) => {
    if (typeof value !== "bigint") return value;
    if (!second || !of.fields[i]?.linear) return zeroed ? 0n : value;
    const change = BigInt.asIntN(64, (value - (second.root.values[i] as bigint)) * BigInt(age));
    return BigInt.asIntN(64, value + change / BigInt(gap));
  });
  const room = { bytes: maxBytes };
  const root = { class: of, id: 0, key: 0, ...apply(block.root, base?.root.mask ?? of.all, values, room) };
  const components = block.components?.map((listed) => component(listed, base, room)) ?? base?.components ?? [];
  let bytes = 0;
  for (const part of [root, ...components]) {
    for (const value of part.values) bytes += typeof value === "object" ? value.length : 0;
  }
  need(bytes <= maxBytes, "an actor's state is larger than the limit StateBytes");
  return { tick: block.tick, root, components, bytes };
}

function component({ id, key, change }: Listed, base: Version | undefined, room: Room): PartVersion {
  if (change && key !== undefined) {
    return { class: change.class, id, key, ...apply(change, change.class.all, [...change.class.blank], room) };
  }
  const old = partOf(base, id);
  need(old && (!change || change.class === old.class), malformed);
  return change ? { ...old, ...apply(change, old.mask, [...old.values], room) } : old;
}

/** How many more bytes a block's patches may make. */
interface Room {
  bytes: number;
}

function apply(change: Change, oldMask: readonly boolean[], values: Value[], room: Room) {
  const mask = change.mask ?? oldMask;
  change.mask?.forEach((visible, i) => {
    if (!visible) values[i] = change.class.blank[i] as Value;
  });
  for (const { field, value, patched } of change.values) {
    need(mask[field], malformed);
    if (typeof value === "bigint") {
      const sum = BigInt.asIntN(64, (values[field] as bigint) + value);
      const wrap = change.class.fields[field]?.wrap;
      values[field] = wrap ? ((sum % wrap) + wrap) % wrap : sum;
    } else {
      // A copy, so that a small blob does not keep a large message alive.
      values[field] = patched ? patch(values[field] as Uint8Array, value, room) : value.slice();
    }
  }
  return { mask, values };
}

function patch(old: Uint8Array, steps: Uint8Array, room: Room): Uint8Array {
  const pieces: Uint8Array[] = [];
  let cursor = 0;
  for (const reader = new BinaryReader(steps); reader.pos < reader.len; ) {
    const literal = reader.bytes();
    const length = Number(reader.uint64());
    cursor += Number(reader.sint64());
    room.bytes -= literal.length + length;
    need(cursor >= 0 && cursor + length <= old.length && room.bytes >= 0, malformed);
    pieces.push(literal, old.subarray(cursor, cursor + length));
    cursor += length;
  }
  return concat(pieces);
}
