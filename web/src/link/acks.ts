import { clamp } from "../lists.js";
import type { Packet } from "./parse.js";

/** Bounds the runs of received packets that are remembered, and those in one acknowledgement. */
const maxSpans = 256;
const maxReported = 16;
/** How many acknowledgements report a run after it last grew. */
const repeats = 8;
/** How often the acknowledgement of a piece is repeated unasked. */
const encores = 3;

/** A run of numbers, both ends included. fresh is how many more acknowledgements must report it. */
interface Span {
  low: number;
  high: number;
  fresh: number;
}

/** A set of numbers. */
export class Spans {
  /** Sorted, with a gap between any two. */
  readonly runs: Span[] = [];

  /** Returns the index of the first run that does not end before n. */
  #find(n: number): number {
    let [low, high] = [0, this.runs.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.runs[middle] as Span).high < n) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  has(n: number): boolean {
    return (this.runs[this.#find(n)]?.low ?? Infinity) <= n;
  }

  /** Adds a number that the set lacks. */
  add(n: number): void {
    const i = this.#find(n);
    const [before, after] = [this.runs[i - 1], this.runs[i]];
    const below = before?.high === n - 1 ? [before] : [];
    const above = after?.low === n + 1 ? [after] : [];
    const joined = { low: below[0]?.low ?? n, high: above[0]?.high ?? n, fresh: repeats };
    this.runs.splice(i - below.length, below.length + above.length, joined);
  }
}

/** The packets that were received and stored. */
export class Receipts {
  /** The server awaits an acknowledgement. */
  owed = false;
  /** The running share of the server's packets that had not come when a later one did. */
  loss = 0;
  readonly #stored = new Spans();
  /** The highest number that is forgotten. */
  #floor = 0;
  #newestAt = 0;
  #encores = 0;

  get newest(): number {
    return this.#stored.runs.at(-1)?.high ?? 0;
  }

  seen(seq: number): boolean {
    return seq <= this.#floor || this.#stored.has(seq);
  }

  add(p: Packet, at: number): void {
    const { runs } = this.#stored;
    if (p.seq > this.newest) {
      const missed = this.newest ? p.seq - this.newest - 1 : 0;
      this.loss = (1 - (1 - this.loss) * (63 / 64) ** missed) * (63 / 64);
      this.#newestAt = at;
    }
    this.#stored.add(p.seq);
    if (runs.length > maxSpans) this.#floor = (runs.shift() as Span).high;
    const items = [...p.before, ...p.after];
    this.owed ||= p.blocks.length > 0 || items.some((item) => item.seq > 0);
    // A sender of split messages falls silent until it hears.
    if (items.some((item) => item.pieces > 1)) this.#encores = encores;
  }

  beginFlush(): void {
    if (this.#encores > 0) {
      this.#encores--;
      this.owed = true;
    }
  }

  /** Returns an acknowledgement, if there is news or news to repeat. */
  report(now: number): { ack: number; ackDelay: number; ackRuns: number[] } | undefined {
    const recent = this.#stored.runs.slice(-maxReported);
    const oldest = recent.findIndex((span) => span.fresh > 0);
    if (recent.length === 0 || (oldest < 0 && !this.owed)) return undefined;
    this.owed = false;
    const ackRuns: number[] = [];
    let above: Span | undefined;
    for (const span of recent.slice(oldest).reverse()) {
      if (above) ackRuns.push(above.low - span.high - 2);
      ackRuns.push(span.high - span.low);
      span.fresh--;
      above = span;
    }
    return { ack: this.newest, ackDelay: Math.floor(clamp(now - this.#newestAt, 0, 60_000)), ackRuns };
  }
}

/** Reports whether a packet acknowledges one of this side's. */
export function covers({ ack, ackRuns }: Packet, seq: number): boolean {
  let high = ack;
  for (let i = 0; seq <= high && i < Math.max(ackRuns.length, 1); i += 2) {
    const low = high - (ackRuns[i] ?? 0);
    if (seq >= low) return true;
    high = low - (ackRuns[i + 1] ?? 0) - 2;
  }
  return false;
}
