import { overhead, pieceBytes } from "../limits.js";
import { extract } from "../lists.js";
import { Kind } from "../pb/wire.troupe.js";
import { TroupeError } from "../reasons.js";
import type { CallSpec } from "../schema/class.js";
import type { Link } from "./link.js";

/** A call that is ready to be sent. size counts its arguments, and subject names it. */
interface Outgoing {
  readonly spec: CallSpec;
  readonly subject: string;
  readonly body: Uint8Array;
  readonly size: number;
}

/** Something that the client sends on a channel. It is reliable unless its seq is 0. */
interface Message {
  readonly stream: Stream;
  readonly call: Outgoing | undefined;
  readonly head: { kind: Kind; seq: number; order?: number; after?: number; queued?: boolean | undefined };
  readonly stamp: number;
  readonly body: Uint8Array;
  readonly pieces: number;
  /** What it takes of the server's window. */
  readonly cost: number;
  /** The pieces that are not acknowledged, and how many were sent once. */
  readonly missing: Set<number>;
  sent: number;
}

/**
 * What the client sends on one channel.
 *
 * Invariant: unconfirmed holds every reliable message from the first that is not acknowledged on.
 * waiting holds those, unreliable ones too, of which some piece was never sent.
 */
export class Stream {
  readonly number: number;
  readonly waiting: Message[] = [];
  readonly unconfirmed: Message[] = [];
  /** The last seq and order that were given out. */
  seq = 0;
  order = 0;
  /** The channel has ended. */
  dead = false;

  constructor(number: number) {
    this.number = number;
  }
}

/** Sends each channel's messages in order and within the budget, and resends what was lost. */
export class Outbox {
  /** The server wants no new reliable calls. */
  paused = false;
  readonly #link: Link;
  readonly #control = new Stream(0);
  /** The streams with messages waiting, in the order of their turns. */
  readonly #active = new Set<Stream>();
  readonly #resends: [Message, number][] = [];
  /** This tick's queued calls. */
  readonly #queued: [Stream, Outgoing][] = [];
  /** The unacknowledged calls and their arguments, and the cost of what the server may be holding. */
  readonly #backlog = { calls: 0, bytes: 0, window: 0 };

  constructor(link: Link) {
    this.#link = link;
  }

  get settled(): boolean {
    return this.#backlog.window + this.#active.size + this.#queued.length === 0;
  }

  /** Sends a message on channel 0. */
  say(kind: Kind, body: Uint8Array): void {
    this.#enqueue(this.#control, { kind, seq: ++this.#control.seq }, body, undefined);
  }

  call(stream: Stream, call: Outgoing): void {
    if (call.spec.queued) this.#queued.push([stream, call]);
    else this.#enqueueCall(stream, call);
  }

  /** Lets the tick's queued calls follow its immediate ones. */
  endTick(): void {
    for (const [stream, call] of this.#queued.splice(0)) {
      if (stream.dead) this.#link.report.miss("no_actor");
      else this.#enqueueCall(stream, call);
    }
  }

  #enqueueCall(stream: Stream, call: Outgoing): void {
    const { reliable, ordered, queued } = call.spec;
    const { limits } = this.#link;
    const backlog = this.#backlog;
    const seq = reliable ? ++stream.seq : 0;
    this.#enqueue(
      stream,
      { kind: Kind.CALL, seq, order: ++stream.order, after: ordered ? stream.seq : 0, queued },
      call.body,
      call,
    );
    if (!reliable) return;
    backlog.calls++;
    backlog.bytes += call.size;
    if (backlog.calls > limits.reliableCalls || backlog.bytes > limits.reliableBytes) {
      const detail = `${backlog.calls} reliable calls with ${backlog.bytes} bytes are unacknowledged`;
      this.#link.fail(new TroupeError("reliable_overflow", detail, call.subject));
    }
  }

  #enqueue(stream: Stream, head: Message["head"], body: Uint8Array, call: Outgoing | undefined): void {
    const pieces = head.seq ? Math.ceil(body.length / pieceBytes) || 1 : 1;
    const cost = head.seq ? body.length + pieces * overhead : 0;
    const missing = new Set(Array(pieces).keys());
    const message = { stream, call, head, stamp: this.#link.packer.tick, body, pieces, cost, missing, sent: 0 };
    if (head.seq) stream.unconfirmed.push(message);
    stream.waiting.push(message);
    this.#active.add(stream);
  }

  /** Sends what was lost, and then what waits. A stream on which the budget runs out goes to the back. */
  flush(): void {
    for (let next = this.#resends[0]; next; this.#resends.shift(), next = this.#resends[0]) {
      const [message, piece] = next;
      if (!message.missing.has(piece)) continue;
      if (!this.#affords(message)) break;
      this.#put(message, piece);
    }
    for (const stream of [...this.#active]) {
      const progressed = this.#drain(stream);
      if (progressed || stream.waiting.length === 0) this.#active.delete(stream);
      if (stream.waiting.length > 0) this.#active.add(stream);
    }
  }

  #drain(stream: Stream): boolean {
    let progressed = false;
    for (let message = stream.waiting[0]; message && this.#affords(message); message = stream.waiting[0]) {
      if (message.sent === 0 && message.cost > 0) {
        if ((this.paused && message.call) || this.#backlog.window + message.cost > this.#link.limits.heldBytes) break;
        this.#backlog.window += message.cost;
      }
      this.#put(message, message.sent++);
      if (message.sent === message.pieces) stream.waiting.shift();
      progressed = true;
    }
    return progressed;
  }

  /** Lets the unreliable calls that are left pass the reliable ones which hold them up, or drops them. */
  sweep(): void {
    for (const stream of this.#active) {
      for (const message of extract(stream.waiting, ({ head }) => head.seq === 0)) {
        if (this.#affords(message)) this.#put(message, 0);
        else this.#link.report.refuse("saturated", message.call?.subject ?? "");
      }
      if (stream.waiting.length === 0) this.#active.delete(stream);
    }
  }

  #affords(message: Message): boolean {
    const { budget } = this.#link.packer;
    return budget.left > 0 && budget.packets.open && (!message.call || budget.calls.open);
  }

  #put(message: Message, piece: number): void {
    const { packer } = this.#link;
    const { head, body, pieces } = message;
    const part =
      pieces > 1 ? { piece, pieces, body: body.subarray(piece * pieceBytes, (piece + 1) * pieceBytes) } : { body };
    const cargo = { acked: () => this.#acked(message, piece), lost: () => this.#resends.push([message, piece]) };
    packer.addItem(message.stream.number, message.stamp, { ...head, ...part }, head.seq ? cargo : undefined);
    if (message.call && piece === 0) packer.budget.calls.tokens--;
  }

  #acked(message: Message, piece: number): void {
    if (!message.missing.delete(piece) || message.missing.size > 0) return;
    this.#complete(message);
    const { unconfirmed } = message.stream;
    while (unconfirmed[0]?.missing.size === 0) this.#backlog.window -= (unconfirmed.shift() as Message).cost;
  }

  #complete({ call }: Message): void {
    this.#backlog.calls -= call ? 1 : 0;
    this.#backlog.bytes -= call?.size ?? 0;
  }

  /** Gives up what a channel that has ended has yet to send. */
  abandon(stream: Stream): void {
    stream.dead = true;
    this.#active.delete(stream);
    for (const message of new Set([...stream.unconfirmed.splice(0), ...stream.waiting.splice(0)])) {
      if (message.sent > 0) this.#backlog.window -= message.cost;
      if (message.missing.size === 0) continue;
      if (message.head.seq) this.#complete(message);
      message.missing.clear();
      this.#link.report.miss("no_actor");
    }
  }
}
