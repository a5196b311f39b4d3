import * as limits from "../limits.js";
import * as wire from "../pb/wire.troupe.js";
import { need } from "../reasons.js";

/** A message, or a piece of one. Its stamp is the tick at which it was made. */
export interface Item {
  readonly channel: number;
  readonly kind: wire.Kind;
  readonly seq: number;
  readonly bulk: boolean;
  readonly piece: number;
  readonly pieces: number;
  readonly stamp: number;
  readonly order: number;
  readonly after: number;
  readonly queued: boolean;
  readonly body: Uint8Array;
}

/** A packet from the server. */
export interface Packet {
  readonly seq: number;
  readonly tick: number;
  readonly ack: number;
  readonly ackDelay: number;
  readonly ackRuns: readonly number[];
  readonly paused: boolean;
  readonly before: readonly Item[];
  readonly blocks: Uint8Array;
  readonly after: readonly Item[];
  readonly goodbye: wire.Goodbye | undefined;
}

/** Returns a counter that starts at 1, which a double therefore holds. */
export function count(n: bigint): number {
  need(n <= Number.MAX_SAFE_INTEGER, "a counter is out of range");
  return Number(n);
}

/**
 * A counter that may start anywhere below 2^62. One that starts too high for a double with a
 * fraction, as no match does by itself, is counted from just below its first value.
 */
class Counter {
  #origin: bigint | undefined;

  read(n: bigint): number {
    need(n < 1n << 62n, "a counter is out of range");
    if (n === 0n) return 0;
    this.#origin ??= n < 1n << 40n ? 0n : n - (1n << 32n);
    return n > this.#origin ? count(n - this.#origin) : 0;
  }

  write(n: number): bigint {
    return n === 0 ? 0n : BigInt(n) + (this.#origin ?? 0n);
  }
}

/** The server's two counters, as one connection reads and writes them. */
export class Counters {
  readonly seq = new Counter();
  readonly tick = new Counter();

  /** Throws if the packet is malformed. */
  parse(data: Uint8Array): Packet {
    need(data.length <= limits.packetBytes, "a packet is too long");
    const p = wire.Packet.decode(data);
    need(p.seq !== 0n, "a packet has no number");
    const items = (bunches: wire.Bunch[]) =>
      bunches.flatMap(({ channel, items }) =>
        items.map((item): Item => {
          need(item.age <= p.tick, "a message is older than the match");
          const [seq, order, after] = [count(item.seq), count(item.order), count(item.after)];
          return { ...item, channel: count(channel), seq, order, after, stamp: this.tick.read(p.tick - item.age) };
        }),
      );
    return {
      seq: this.seq.read(p.seq),
      tick: this.tick.read(p.tick),
      ack: Number(p.ack),
      ackDelay: p.ackDelay,
      ackRuns: p.ackRuns.map(Number),
      paused: p.paused,
      before: items(p.before),
      blocks: p.blocks,
      after: items(p.after),
      goodbye: p.goodbye,
    };
  }
}
