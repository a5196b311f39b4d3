import { extract, insertSorted } from "../lists.js";
import type { Instance } from "./instance.js";

interface Timer {
  readonly id: number;
  /** 0 if it fires once. */
  readonly every: number;
  readonly fire: () => void;
  due: number;
}

/** One actor's timers, which count ticks. */
export class Timers {
  readonly #actor: Instance;
  /** Sorted by due tick, and then by age. */
  readonly #waiting: Timer[] = [];
  #last = 0;

  constructor(actor: Instance) {
    this.#actor = actor;
  }

  get pending(): boolean {
    return this.#waiting.length > 0;
  }

  start(after: number, again: boolean, fire: () => void): number {
    if (this.#actor.stage.running?.replaying) return 0;
    const ticks = after > 1 ? Math.ceil(after) : 1;
    this.#schedule({ id: ++this.#last, every: again ? ticks : 0, fire, due: this.#actor.stage.tick + ticks });
    this.#actor.wake();
    return this.#last;
  }

  #schedule(timer: Timer): void {
    insertSorted(this.#waiting, timer, ({ due }) => due);
  }

  stop(id: number): boolean {
    return !this.#actor.stage.running?.replaying && extract(this.#waiting, (timer) => timer.id === id).length > 0;
  }

  /** Brings the timers forward, as the clock goes back by some ticks. */
  rewind(ticks: number): void {
    for (const timer of this.#waiting) timer.due -= ticks;
  }

  run(tick: number): void {
    while (this.#waiting[0] && this.#waiting[0].due <= tick && !this.#actor.doomed) {
      const timer = this.#waiting.shift() as Timer;
      if (timer.every) this.#schedule({ ...timer, due: tick + timer.every });
      timer.fire();
    }
  }
}
