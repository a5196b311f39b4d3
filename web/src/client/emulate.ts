import { insertSorted } from "../lists.js";

/** Describes one direction of a bad network. What is left out is perfect. */
export interface Conditions {
  /** The chance, from 0 to 1, that a packet is lost. */
  readonly loss?: number;
  /** The chance that a packet arrives twice. */
  readonly duplicate?: number;
  /** The chance that a packet is held back for a further 50 to 100 ms, while later ones pass it. */
  readonly reorder?: number;
  /** The one-way latency, in milliseconds. */
  readonly delay?: number;
  /** Varies each delay evenly by up to this many milliseconds either way. It never reorders. */
  readonly jitter?: number;
  /** Limits the bytes a second, unless it is 0. Packets queue for their turn, and one that would wait over 250 ms is lost. */
  readonly rate?: number;
}

/** A bad network around a connection: up to the server, and down from it. */
export interface Network {
  readonly up?: Conditions;
  readonly down?: Conditions;
  /** Decides the fate of each packet. Give each client its own. */
  readonly seed?: number;
}

const maxDelay = 3_600_000;
const maxQueueDelay = 250;
/** Bounds the packets on a line. More are lost. */
const maxFlying = 8192;

/** @internal */
export function checkRange(name: string, value: number | undefined, most: number, unit: string): void {
  if (value !== undefined && !(typeof value === "number" && value >= 0 && value <= most)) {
    throw new RangeError(`${name} is ${value}; give ${unit} from 0 to ${most}`);
  }
}

/** @internal */
export function checkNetwork(network: Network): void {
  checkRange("network.seed", network.seed, 2 ** 32, "a number");
  for (const way of ["up", "down"] as const) {
    for (const key of ["loss", "duplicate", "reorder"] as const)
      checkRange(`network.${way}.${key}`, network[way]?.[key], 1, "a chance");
    for (const key of ["delay", "jitter"] as const)
      checkRange(`network.${way}.${key}`, network[way]?.[key], maxDelay, "milliseconds");
    checkRange(`network.${way}.rate`, network[way]?.rate, Infinity, "bytes a second");
  }
}

/** @internal Returns a generator of numbers in [0, 1) that depends on the seed alone. */
export function seeded(seed: number): () => number {
  const prime = 2 ** 31 - 1;
  let state = ((seed * 7919) % (prime - 1)) + 1;
  return () => {
    state = (state * 48271) % prime;
    return state / prime;
  };
}

/** @internal The packets that are under way in one direction. */
export class Line {
  /** Sorted by when they arrive. */
  readonly #flying: { data: Uint8Array; at: number }[] = [];
  /** When the last packet that keeps its place arrives. */
  #last = -Infinity;
  /** When all that has queued will have passed the rate. */
  #busyUntil = -Infinity;
  #seed = 0;
  #random = seeded(0);

  /** When the next packet arrives, or Infinity. */
  get next(): number {
    return this.#flying[0]?.at ?? Infinity;
  }

  push(data: Uint8Array, now: number, conditions: Conditions = {}, seed = 0): void {
    if (seed !== this.#seed) [this.#seed, this.#random] = [seed, seeded(seed)];
    const random = this.#random;
    const { loss = 0, duplicate = 0, reorder = 0, delay = 0, jitter = 0, rate = 0 } = conditions;
    if (rate && this.#busyUntil - now > maxQueueDelay) return;
    this.#busyUntil = rate ? Math.max(now, this.#busyUntil) + (1000 * data.length) / rate : now;
    const copies = random() < loss || this.#flying.length >= maxFlying ? 0 : random() < duplicate ? 2 : 1;
    for (let i = 0; i < copies; i++) {
      this.#last = Math.max(this.#last, this.#busyUntil + Math.max(delay + jitter * (2 * random() - 1), 0));
      insertSorted(
        this.#flying,
        { data, at: this.#last + (random() < reorder ? 50 + 50 * random() : 0) },
        ({ at }) => at,
      );
    }
  }

  /** Delivers the packets that have arrived by a time. */
  pop(now: number, deliver: (data: Uint8Array, at: number) => void): void {
    const arrived = this.#flying.findLastIndex(({ at }) => at <= now) + 1;
    for (const { data, at } of this.#flying.splice(0, arrived)) deliver(data, at);
  }
}
