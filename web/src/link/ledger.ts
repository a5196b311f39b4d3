import { extract } from "../lists.js";
import { covers } from "./acks.js";
import type { Packet } from "./parse.js";
import { minShare, Path } from "./path.js";

/** How many later packets must be acknowledged for one to be lost at once. */
const overtaken = 3;
/** For how long a lost packet can still be acknowledged. */
const hope = 5000;
/** Bounds the wait before a resend, unless the round trip is longer. */
const maxBackoff = 250;

/** Something in a packet that wants to know its fate. What was lost may yet be acknowledged. */
export interface Cargo {
  acked(): void;
  lost?(): void;
}

interface Sent {
  readonly seq: number;
  readonly at: number;
  readonly cargo: readonly Cargo[];
  lost?: boolean;
}

/** Decides which of the client's packets arrived, and which were lost. */
export class Ledger {
  readonly path = new Path();
  /** Sorted by seq. None is older than hope, so the budget bounds it. */
  readonly #sent: Sent[] = [];
  #highest = 0;
  /** The timeouts since an acknowledgement last brought news. */
  #silences = 0;

  /** How much of its rates the client may use. While nothing is acknowledged, that is little. */
  get share(): number {
    return this.#silences > 2 && this.#sent.length > 0 ? minShare : this.path.share;
  }

  add(seq: number, at: number, cargo: readonly Cargo[]): void {
    if (cargo.length > 0) this.#sent.push({ seq, at, cargo });
  }

  acknowledge(p: Packet, at: number): void {
    for (const sent of extract(this.#sent, ({ seq }) => covers(p, seq))) {
      if (sent.seq === p.ack) this.path.measure(at - sent.at - Math.min(p.ackDelay, 60_000), at);
      if (!sent.lost) this.path.count(false);
      for (const cargo of sent.cargo) cargo.acked();
      this.#silences = 0;
    }
    this.#highest = Math.max(this.#highest, p.ack);
  }

  /** Declares lost the packets that were overtaken or have waited too long. */
  expire(now: number, tickRate: number): void {
    const { smooth, variance } = this.path;
    const slack = 10 + 2000 / tickRate; // How long the two ends may sit on an acknowledgement.
    const usual = smooth + 4 * variance + slack;
    const timeout = Math.max(usual, Math.min(usual * 2 ** Math.min(this.#silences >> 1, 4), maxBackoff));
    let silent = false;
    for (const sent of this.#sent) {
      if (sent.lost) continue;
      const behind = this.#highest - sent.seq;
      const passed = behind >= overtaken || (behind > 0 && now - sent.at > 1.25 * smooth + slack);
      if (!passed && now - sent.at <= timeout) break;
      silent ||= !passed;
      sent.lost = true;
      this.path.count(true);
      for (const cargo of sent.cargo) cargo.lost?.();
    }
    if (silent) this.#silences++;
    extract(this.#sent, (sent) => sent.lost && now - sent.at > hope);
    this.path.judge(now);
  }
}
