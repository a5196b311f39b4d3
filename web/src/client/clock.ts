import { clamp } from "../lists.js";

/** How many ticks behind the client may be before it jumps. */
export const maxCatchUp = 8;
/** The change of speed for each tick of error. To be late costs input, and to be early only delay. */
const hurry = 0.25;
const dawdle = 0.1;
/** In the match's nominal ticks per tick. */
const topSpeed = 1.25;
/** Over how long the server's pace is measured. One above fullPace is taken for jitter. */
const paceWindow = 500;
const fullPace = 0.9;
/** The longest frame, in ticks, for which the lead allows. */
const maxFrame = 4;

/** What the connection knows of the server's time. limit is the last tick that the client may run. */
export interface Reading {
  readonly heard: number;
  readonly heardAt: number;
  readonly roundTrip: number;
  readonly loss: number;
  readonly limit: number;
}

/** Estimates which of the server's ticks is arriving, and how fast they come. */
class Server {
  readonly #perMs: number;
  #heard: number;
  #anchor: { tick: number; at: number };
  /** The server's ticks per nominal tick in the last two windows, and the start of the present one. */
  #paces: [number, number] = [1, 1];
  #mark: { tick: number; at: number };

  constructor(tick: number, at: number, perMs: number) {
    this.#perMs = perMs;
    this.#heard = tick;
    this.#anchor = { tick, at };
    this.#mark = { tick, at };
  }

  /** It is slow to believe that the server has slowed, and quick that it has recovered. */
  get pace(): number {
    const pace = Math.max(...this.#paces);
    return pace < fullPace ? pace : 1;
  }

  arriving(at: number): number {
    return this.#anchor.tick + (at - this.#anchor.at) * this.#perMs * this.pace;
  }

  /** Believes a tick that comes early at once, and one that is late by degrees. */
  hear(tick: number, at: number): void {
    if (tick <= this.#heard) return;
    const off = tick - this.arriving(at);
    const belief = off < 0 && off > -maxCatchUp ? Math.min(dawdle * (tick - this.#heard), 1) : 1;
    [this.#heard, this.#anchor] = [tick, { tick: tick - off * (1 - belief), at }];
    const span = at - this.#mark.at;
    if (span < paceWindow) return;
    [this.#paces, this.#mark] = [[(tick - this.#mark.tick) / (span * this.#perMs), this.#paces[0]], { tick, at }];
  }
}

/**
 * Follows the server's ticks with two hands. ahead runs so that what the client stamps with a tick
 * arrives just before it. view runs behind, so that it lies between states that have arrived.
 */
export class Clock {
  ahead = 0;
  view = 0;
  /** Where view is once the update is over. Until then it is what the player last saw. */
  nextView = 0;
  /** By how many ticks view is behind what arrives. */
  delay = 0;
  /** The time of the last update. */
  last = -Infinity;
  #server: Server | undefined;
  /** The longest recent time between updates, in ticks. */
  #frame = 1;

  get started(): boolean {
    return this.#server !== undefined;
  }

  /** Returns the newest tick whose time has come, and whether the clock jumped to it. */
  advance(now: number, tickRate: number, r: Reading): { through: number; jumped: boolean } {
    const perMs = tickRate / 1000;
    this.#server ??= new Server(r.heard, r.heardAt, perMs);
    this.#server.hear(r.heard, r.heardAt);
    const { pace } = this.#server;
    const arriving = this.#server.arriving(now);
    const elapsed = Math.max(now - this.last, 0) * perMs;
    const stalled = elapsed > maxCatchUp;
    if (!stalled) {
      const frame = Math.min(elapsed, maxFrame);
      this.#frame = Math.max(frame, this.#frame - (this.#frame - frame) * 0.01 * elapsed);
    }
    // A slow server may recover at any time, and then runs at its full rate before the client can answer.
    const target = arriving + r.roundTrip * perMs + margin(this.#frame, r.loss) + (1 - pace) / hurry;
    const jumped = stalled || target - this.ahead > maxCatchUp;
    const steered = steer(this.ahead, target, elapsed, pace);
    this.ahead = Math.max(steered >= r.limit + 1 ? Math.max(r.limit, this.ahead) : steered, r.heard);
    const behind = arriving - this.delay;
    // The server has stood still while the view ran on, showing the same states.
    if (this.view >= r.heard + 1 && this.view - behind > this.delay + maxCatchUp) this.view = r.heard;
    this.nextView = steer(this.view, behind, elapsed, pace);
    if (stalled) this.view = this.nextView;
    this.last = now;
    return { through: Math.floor(this.ahead), jumped };
  }
}

/** Returns how many ticks early input is due. Each further tick lets another packet make up for a lost one. */
function margin(frame: number, loss: number): number {
  if (loss < 0.0001) return Math.max(frame, 1) + 0.25;
  return frame + (loss < 0.07 ? 1.25 : loss < 0.17 ? 2.25 : 3.25);
}

/** Moves a hand towards where it should be, or jumps there if it is far behind. */
function steer(hand: number, target: number, elapsed: number, pace: number): number {
  if (elapsed > maxCatchUp || target - hand > maxCatchUp) return Math.max(hand, target);
  const off = target - hand - elapsed * pace;
  return hand + clamp(elapsed * pace + off * Math.min((off > 0 ? hurry : dawdle) * elapsed, 1), 0, topSpeed * elapsed);
}
