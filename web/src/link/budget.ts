import type { Limits } from "../limits.js";

/** A token bucket that may be overdrawn. It keeps a tenth of the rate and half of the burst in hand. */
class Bucket {
  tokens: number;
  readonly depth: number;
  readonly #rate: number;

  constructor(rate: number, burst: number) {
    this.#rate = 0.9 * rate;
    this.depth = 0.5 * burst;
    this.tokens = this.depth;
  }

  get open(): boolean {
    return this.tokens > 0;
  }

  refill(seconds: number): void {
    this.tokens = Math.min(this.depth, this.tokens + this.#rate * seconds);
  }
}

/** Paces the client within the server's limits. An item may go while anything is left, and the debt is carried over. */
export class Budget {
  readonly bytes: Bucket;
  readonly packets: Bucket;
  readonly calls: Bucket;
  /** What input may spend when bytes is empty, so that a large call does not hold it up. */
  readonly overdraft: Bucket;
  /** What the present flush may still spend. */
  left = 0;
  #last = Infinity;

  constructor(limits: Limits) {
    this.bytes = new Bucket(limits.upBytesPerSecond, limits.upBurstBytes);
    this.overdraft = new Bucket(limits.upBytesPerSecond / 2, limits.upBurstBytes / 8);
    this.packets = new Bucket(limits.upPacketsPerSecond, limits.upPacketsPerSecond);
    this.calls = new Bucket(limits.upCallsPerSecond, limits.upCallsPerSecond);
  }

  /** Starts a flush. On a path that has lost anything, a full bucket does not go at once. */
  refill(now: number, share: number, flawed: boolean): void {
    const seconds = Math.max(now - this.#last, 0) / 1000;
    this.#last = now;
    for (const bucket of [this.bytes, this.packets, this.calls, this.overdraft]) bucket.refill(seconds * share);
    this.left = Math.min(this.bytes.tokens, flawed ? (this.bytes.depth / 2) * share : Infinity);
  }

  spend(bytes: number): void {
    this.bytes.tokens -= bytes;
    this.left -= bytes;
  }
}
