import { concat } from "../bytes.js";
import { overhead, pieceBytes } from "../limits.js";
import { insertSorted } from "../lists.js";
import { Kind } from "../pb/wire.troupe.js";
import { need, type Reason } from "../reasons.js";
import type { Item } from "./parse.js";

/** Bounds a connection's ordered calls that wait for reliable ones. */
const maxParked = 1024;

/** What all the orderers of a connection share: the count of what they keep, and whom they tell. */
export interface Recipient {
  readonly hold: { bytes: number; parked: number };
  readonly heldBytes: number;
  release(message: Item): void;
  discard(reason: Reason): void;
}

/** A reliable message that is incomplete or early. */
interface Assembly {
  readonly first: Item;
  readonly bodies: Map<number, Uint8Array>;
  cost: number;
}

class Lane {
  done = 0;
  readonly held = new Map<number, Assembly>();
}

/**
 * Releases one channel's messages: the reliable ones once each, whole and in order, and the
 * unreliable ones as they come unless they are stale.
 *
 * Invariant: every key in a lane's held is above its done, and all that is kept is counted in the hold.
 */
export class Orderer {
  readonly #to: Recipient;
  readonly #main = new Lane();
  readonly #bulk = new Lane();
  /** The highest order released, of the immediate and the queued calls. */
  readonly #ran = { immediate: 0, queued: 0 };
  /** Sorted by order. */
  readonly #parked: Item[] = [];

  constructor(to: Recipient) {
    this.#to = to;
  }

  accept(item: Item): void {
    need(item.piece < Math.max(item.pieces, 1), "a piece lies beyond its message");
    const lane = item.bulk ? this.#bulk : this.#main;
    if (item.seq === 0) {
      this.#unreliable(item);
    } else if (item.pieces === 0 && item.seq === lane.done + 1 && !lane.held.has(item.seq)) {
      this.#reliable(lane, item);
    } else if (item.seq > lane.done) {
      this.#keep(lane, item);
    }
    for (let next = lane.held.get(lane.done + 1); next; next = lane.held.get(lane.done + 1)) {
      const { first, bodies, cost } = next;
      if (bodies.size < first.pieces) return;
      lane.held.delete(first.seq);
      this.#to.hold.bytes -= cost;
      this.#reliable(lane, { ...first, body: concat([...bodies].sort(([a], [b]) => a - b).map(([, body]) => body)) });
    }
  }

  #keep(lane: Lane, item: Item): void {
    const { hold, heldBytes } = this.#to;
    const assembly = lane.held.get(item.seq) ?? { first: item, bodies: new Map(), cost: 0 };
    if (assembly.bodies.has(item.piece)) return;
    const cost = item.body.length + overhead;
    const fitting = item.pieces === assembly.first.pieces && item.body.length <= pieceBytes;
    need(
      fitting && item.pieces <= heldBytes / pieceBytes + 2,
      "a message is too large, or its pieces do not fit together",
    );
    need(hold.bytes + cost <= heldBytes, "more is incomplete or out of order than the limit HeldBytes");
    lane.held.set(item.seq, assembly);
    assembly.bodies.set(item.piece, item.body);
    assembly.cost += cost;
    hold.bytes += cost;
  }

  /** Releases the next message of its lane, and the ordered calls that waited for it. */
  #reliable(lane: Lane, message: Item): void {
    const kind = message.queued ? "queued" : "immediate";
    lane.done = message.seq;
    this.#ran[kind] = Math.max(this.#ran[kind], message.order);
    this.#to.release(message);
    while (this.#parked[0] && this.#parked[0].after <= this.#main.done) {
      this.#to.hold.parked--;
      this.#unreliable(this.#parked.shift() as Item);
    }
  }

  #unreliable(call: Item): void {
    const kind = call.queued ? "queued" : "immediate";
    need(call.kind === Kind.CALL && call.pieces === 0 && !call.bulk, "only a whole call may be unreliable");
    if (call.order <= this.#ran[kind]) {
      this.#to.discard("stale");
    } else if (call.after <= this.#main.done) {
      this.#ran[kind] = call.order;
      this.#to.release(call);
    } else if (this.#to.hold.parked >= maxParked) {
      this.#to.discard("saturated");
    } else {
      insertSorted(this.#parked, call, ({ order }) => order);
      this.#to.hold.parked++;
    }
  }

  /** Gives up all that is held, because the channel has ended. */
  abandon(): void {
    const to = this.#to;
    for (const { held } of [this.#main, this.#bulk]) {
      for (const { first, cost } of held.values()) {
        to.hold.bytes -= cost;
        if (first.kind === Kind.CALL) to.discard("no_actor");
      }
      held.clear();
    }
    for (const _ of this.#parked.splice(0)) {
      to.hold.parked--;
      to.discard("no_actor");
    }
  }
}
