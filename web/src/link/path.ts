/** The round trip that is assumed until one is measured. */
const firstRoundTrip = 200;
/** For how long the shortest round trip is remembered. */
const floorWindow = 10_000;
/** The least share of its rates that a bad path gets. */
export const minShare = 1 / 16;
/** The loss that means congestion even with no delay. Less is taken for a bad radio. */
const heavyLoss = 0.55;

/** Estimates the round trip, and how much of the budget the network can take. */
export class Path {
  smooth = firstRoundTrip;
  variance = firstRoundTrip / 4;
  /** The running share of packets that are lost, and whether one ever was. */
  loss = 0;
  flawed = false;
  share = 1;
  /** The last few round trips, newest first. */
  #latest: number[] = [];
  /** The shortest round trips of this window and the last. */
  #floors: [number, number] = [Infinity, Infinity];
  #floorSince = -Infinity;
  /** The present period of judgement. */
  #period = { since: -Infinity, shortest: Infinity, lost: false };

  measure(sample: number, now: number): void {
    const rtt = Math.max(sample, 0.001);
    if (this.#latest.length === 0) [this.smooth, this.variance] = [rtt, rtt / 4];
    this.#latest = [rtt, ...this.#latest.slice(0, 15)];
    this.variance += (Math.abs(this.smooth - rtt) - this.variance) / 4;
    this.smooth += (rtt - this.smooth) / 8;
    if (now - this.#floorSince > floorWindow / 2) [this.#floors, this.#floorSince] = [[rtt, this.#floors[0]], now];
    this.#floors[0] = Math.min(this.#floors[0], rtt);
    this.#period.shortest = Math.min(this.#period.shortest, rtt);
  }

  /** A round trip that most packets beat. It follows a lasting change soon, and ignores one that was held up. */
  get usual(): number {
    if (this.#latest.length === 0) return 0;
    const best = Math.min(...this.#latest.slice(0, 4));
    return Math.min(Math.max(this.smooth + 2 * this.variance, best), Math.max(...this.#latest), 1.5 * best + 20);
  }

  count(lost: boolean): void {
    this.loss += (Number(lost) - this.loss) / 64;
    this.flawed ||= lost;
    this.#period.lost ||= lost;
  }

  /** Adjusts the share about once a round trip. It falls when loss is heavy, or comes with a standing queue. */
  judge(now: number): void {
    const { since, shortest, lost } = this.#period;
    const periods = Math.floor((now - since) / Math.max(this.smooth, 250));
    if (periods < 1) return;
    const queueing = shortest < Infinity && shortest > 1.25 * Math.min(...this.#floors) + 50;
    if (lost && (queueing || this.loss > heavyLoss)) this.share = Math.max(minShare, 0.7 * this.share);
    else if (!queueing) this.share = Math.min(1, this.share * 1.2 ** Math.min(periods, 32));
    this.#period = { since: now, shortest: Infinity, lost: false };
  }
}
