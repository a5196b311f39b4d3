import * as limits from "../limits.js";
import * as wire from "../pb/wire.troupe.js";
import type { Init } from "../schema/message.js";
import { Receipts } from "./acks.js";
import { Budget } from "./budget.js";
import { type Cargo, Ledger } from "./ledger.js";
import { Counters } from "./parse.js";

/** Where a link's packets go. */
export interface Sender {
  send(packet: Uint8Array): void;
  /** Set by a test, so that each message has a packet of its own and can be lost alone. */
  readonly split?: boolean;
}

/** How many copies of its last packet the client sends. */
const goodbyes = 6;
/** The most that a tag and a length take within a packet. */
const framing = 3;

interface Draft {
  readonly head: Init<wire.Packet>;
  readonly before: { channel: number; items: Init<wire.Item>[] }[];
  readonly inputs: Init<wire.Input>[];
  readonly cargo: Cargo[];
  /** No less than its encoding will take. */
  size: number;
}

/** Numbers and fills the client's packets, and puts its acknowledgement in the first of each flush. */
export class Packer {
  readonly counters = new Counters();
  readonly receipts = new Receipts();
  readonly ledger = new Ledger();
  budget = new Budget(limits.defaults);
  /** The number of the last packet begun, and the tick with which things are stamped. */
  seq = 0;
  tick = 0;
  /** The time of the present flush. */
  now = -Infinity;
  bytesSent = 0;
  readonly #sender: Sender;
  #draft: Draft | undefined;
  #paused = false;
  #acked = false;

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  beginFlush(now: number, tickRate: number, paused: boolean): void {
    const { ledger, receipts } = this;
    [this.now, this.#acked, this.#paused] = [now, false, paused];
    ledger.expire(now, tickRate);
    receipts.beginFlush();
    receipts.owed ||= paused; // Each packet renews the pause.
    this.budget.refill(now, ledger.share, ledger.path.flawed);
  }

  endFlush(): void {
    if (this.receipts.owed && !this.#acked && this.budget.packets.open) this.#begin();
    this.#seal();
  }

  addItem(channel: number, stamp: number, fields: Init<wire.Item>, cargo: Cargo | undefined): void {
    const item = { ...fields, age: this.counters.tick.write(this.tick) - this.counters.tick.write(stamp) };
    const bunchFraming = framing + wire.Bunch.encode({ channel }).length;
    const draft = this.#room(bunchFraming + framing + wire.Item.encode(item).length, cargo);
    const last = draft.before.at(-1);
    if (last?.channel === channel) {
      last.items.push(item);
      this.#grow(draft, -bunchFraming);
    } else {
      draft.before.push({ channel, items: [item] });
    }
  }

  /** Returns how many bytes the entry takes. */
  addInput(input: Init<wire.Input>, cargo: Cargo): number {
    const size = framing + wire.Input.encode(input).length;
    this.#room(size, cargo).inputs.push(input);
    return size;
  }

  sayGoodbye(goodbye: wire.Goodbye): void {
    const data = wire.Packet.encode({ seq: ++this.seq, tick: this.counters.tick.write(this.tick), goodbye });
    for (let i = 0; i < goodbyes; i++) this.#transmit(data);
  }

  /** Takes some bytes of the present packet, or of a new one if they do not fit. */
  #room(bytes: number, cargo: Cargo | undefined): Draft {
    let draft = this.#begin();
    const occupied = draft.head.ack || draft.before.length + draft.inputs.length > 0;
    if (occupied && (draft.size + bytes > limits.packetBytes || this.#sender.split)) {
      this.#seal();
      draft = this.#begin();
    }
    this.#grow(draft, bytes);
    if (cargo) draft.cargo.push(cargo);
    return draft;
  }

  #grow(draft: Draft, bytes: number): void {
    draft.size += bytes;
    this.budget.spend(bytes);
  }

  #begin(): Draft {
    if (this.#draft) return this.#draft;
    const report = this.#acked ? undefined : this.receipts.report(this.now);
    const ack = this.counters.seq.write(report?.ack ?? 0);
    const head = { ...report, ack, seq: ++this.seq, tick: this.counters.tick.write(this.tick), paused: this.#paused };
    this.#acked = true;
    this.#draft = { head, before: [], inputs: [], cargo: [], size: 0 };
    this.#grow(this.#draft, wire.Packet.encode(head).length);
    this.budget.packets.tokens--;
    return this.#draft;
  }

  #seal(): void {
    if (!this.#draft) return;
    const { head, before, inputs, cargo } = this.#draft;
    this.#draft = undefined;
    this.ledger.add(this.seq, this.now, cargo);
    this.#transmit(wire.Packet.encode({ ...head, before, inputs }));
  }

  #transmit(data: Uint8Array): void {
    this.bytesSent += data.length;
    this.#sender.send(data);
  }
}
