import type { Answered } from "../cell/calls.js";
import { ticks } from "../limits.js";
import type { Channel } from "../link/channel.js";
import type * as wire from "../pb/wire.troupe.js";
import { type Reason, TroupeError, told } from "../reasons.js";
import type { CallSpec } from "../schema/class.js";
import type { Stage } from "./stage.js";

interface Pending {
  readonly channel: Channel;
  readonly spec: CallSpec;
  readonly subject: string;
  readonly answer: Answered<unknown>;
  readonly expires: number;
}

/** The calls that await the server's reply. Each gets exactly one answer. */
export class Requests {
  readonly #stage: Stage;
  /** Oldest first. */
  readonly #pending = new Map<number, Pending>();
  #last = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  /** Returns the request's number. */
  add(channel: Channel, spec: CallSpec, subject: string, answer: Answered<unknown>): number {
    const { tick, tickRate, link } = this.#stage;
    this.#pending.set(++this.#last, {
      channel,
      spec,
      subject,
      answer,
      expires: tick + ticks(link.limits.replyMs, tickRate),
    });
    return this.#last;
  }

  take(reply: wire.Reply): void {
    const pending = this.#pending.get(Number(reply.request));
    this.#pending.delete(Number(reply.request));
    if (pending) pending.answer(this.#read(reply, pending));
    else this.#stage.report.miss("already_answered");
  }

  #read({ reason, detail, result }: wire.Reply, { spec, subject }: Pending): unknown {
    try {
      return reason ? told(reason, detail, subject) : spec.reply?.decode(result);
    } catch (thrown) {
      return this.#stage.report.badValue(subject, thrown);
    }
  }

  /** Answers the calls on a channel that has ended, or with none on all. */
  fail(reason: Reason, channel?: Channel): void {
    for (const [number, pending] of [...this.#pending]) {
      if (!channel || pending.channel === channel) this.#fail(number, pending, reason);
    }
  }

  expire(): void {
    for (const [number, pending] of this.#pending) {
      if (pending.expires > this.#stage.tick) return;
      this.#fail(number, pending, "timeout");
    }
  }

  #fail(number: number, { answer, subject }: Pending, reason: Reason): void {
    if (this.#pending.delete(number)) answer(new TroupeError(reason, "", subject));
  }
}
