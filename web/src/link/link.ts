import { noBytes } from "../bytes.js";
import * as limits from "../limits.js";
import * as wire from "../pb/wire.troupe.js";
import { clip, need, TroupeError, textOf, told } from "../reasons.js";
import type { Reporter } from "../report.js";
import type { CallSpec, ClassSchema } from "../schema/class.js";
import { matchTable, type RemoteClass } from "../schema/match.js";
import type { Init } from "../schema/message.js";
import { Budget } from "./budget.js";
import type { Channel } from "./channel.js";
import { Inbox } from "./inbox.js";
import { Outbox } from "./outbox.js";
import { Packer, type Sender } from "./packer.js";
import type { Item, Packet } from "./parse.js";
import { Steering } from "./steering.js";

/** How long the server's pause holds unless it is repeated. */
const pauseLease = 1000;

export interface LinkConfig {
  readonly schemaOf: (name: string) => ClassSchema | undefined;
  readonly build: number | bigint;
  readonly report: Reporter;
  readonly dropUnreliable?: boolean | undefined;
}

/** The client's end of one connection. It does no I/O, and is told the time. */
export class Link {
  readonly report: Reporter;
  readonly packer: Packer;
  readonly inbox: Inbox;
  readonly outbox = new Outbox(this);
  readonly steering = new Steering(this);
  /** What the client was welcomed with. There are no classes until then. */
  classes: readonly RemoteClass[] | undefined;
  players: readonly bigint[] = [];
  tickRate = 30;
  limits: limits.Limits = limits.defaults;
  /** The newest tick in the server's packets, and when it came. */
  heard = 0;
  heardAt: number;
  bytesReceived = 0;
  /** Why the connection has ended. */
  failure: TroupeError | undefined;
  readonly #config: LinkConfig;
  readonly #started: number;
  /** The server knows of the end, or is not to. */
  #told = false;
  #pausedUntil = -Infinity;

  /** Its first flush starts the handshake. It sends no fingerprint, and so always gets the server's table. */
  constructor(config: LinkConfig, sender: Sender, now: number) {
    this.#config = config;
    this.#started = now;
    this.heardAt = now;
    this.report = config.report;
    this.packer = new Packer(sender);
    this.inbox = new Inbox(this, now);
    this.outbox.say(wire.Kind.HELLO, wire.Hello.encode({ protocol: limits.protocol, build: config.build }));
  }

  /** Whether the server has accepted the login. */
  get admitted(): boolean {
    return this.inbox.entry.epoch > 0;
  }

  /** Whether every reliable call is acknowledged, and every event taken. */
  get settled(): boolean {
    const { events, deferred } = this.inbox.queue;
    return this.outbox.settled && events.length + deferred.size === 0;
  }

  /** The last tick with which anything may be stamped, however slow the server has become. */
  get lastStamp(): number {
    return this.heard + limits.ticks(this.limits.leadMs, this.tickRate);
  }

  /** Sets the tick with which calls and input are stamped from now on. */
  stamp(tick: number): void {
    this.packer.tick = Math.max(this.packer.tick, Math.min(tick, this.lastStamp));
  }

  /** Takes a datagram that arrived at the given time. */
  receive(data: Uint8Array, at: number): void {
    if (this.failure) return;
    try {
      this.bytesReceived += data.length;
      this.take(this.packer.counters.parse(data), at);
    } catch (thrown) {
      const unparsed = () => new TroupeError("protocol_violation", `a message does not parse: ${textOf(thrown)}`);
      this.fail(thrown instanceof TroupeError ? thrown : unparsed());
    }
  }

  /** Takes a packet, and throws if it breaks the protocol. */
  take(p: Packet, at: number): void {
    const { receipts, ledger, seq } = this.packer;
    if (p.goodbye) {
      this.abandon(told(p.goodbye.reason, p.goodbye.detail));
    } else if (receipts.seen(p.seq)) {
      this.report.miss("duplicate");
    } else {
      need(p.ack <= seq, "a packet that was never sent is acknowledged");
      if (p.seq > receipts.newest) this.#pausedUntil = p.paused ? at + pauseLease : -Infinity;
      if (p.ack) ledger.acknowledge(p, at);
      if (p.tick > this.heard) [this.heard, this.heardAt] = [p.tick, at];
      if (this.inbox.take(p, at)) receipts.add(p, at);
    }
  }

  /** Takes the server's first message. */
  greet({ kind, body }: Item): void {
    need(kind === wire.Kind.WELCOME, "the handshake is out of order");
    const { table, tickRate, players, limits: named } = wire.Welcome.decode(body);
    const terms = limits.resolve(named);
    const roomy =
      terms.heldBytes >= 2 * Math.max(terms.stateBytes, terms.callBytes, 32 << 10) &&
      terms.upBurstBytes >= 4 * limits.packetBytes;
    need(roomy && tickRate >= 1 && tickRate <= limits.maxTickRate, "the server's limits cannot work");
    need(
      table && players.length >= 1 && players.length <= limits.seats,
      "the server names no table, no players or too many",
    );
    this.classes = matchTable(table, this.#config.schemaOf);
    [this.players, this.tickRate, this.limits] = [players, tickRate, terms];
    this.packer.budget = new Budget(terms);
    this.outbox.say(wire.Kind.READY, noBytes);
  }

  /** Sends a call on a channel. subject names it in errors. */
  call(channel: Channel, spec: CallSpec, subject: string, fields: Init<wire.Call> & { args: Uint8Array }): void {
    if (this.#config.dropUnreliable && !spec.reliable) this.report.miss("emulated");
    else this.outbox.call(channel, { spec, subject, body: wire.Call.encode(fields), size: fields.args.length });
  }

  /** Tells the server that the game has loaded a level. */
  loaded(epoch: bigint): void {
    this.outbox.say(wire.Kind.LOADED, wire.Loaded.encode({ epoch }));
  }

  /** Sends acknowledgements, input, and the calls that the limits allow. */
  flush(now: number): void {
    const { inbox, outbox, packer } = this;
    if (!this.classes && now - this.#started > limits.timeout) {
      this.fail(new TroupeError("timeout", "the handshake did not finish"));
    } else if (inbox.entry.overdue(now)) {
      this.fail(new TroupeError("timeout", "the server has not sent the level, its keys or its first actors"));
    }
    if (this.failure) return;
    outbox.paused = now <= this.#pausedUntil;
    packer.beginFlush(now, this.tickRate, inbox.queue.paused(this.limits.heldBytes));
    outbox.flush();
    this.steering.flush();
    outbox.sweep();
    packer.endFlush();
  }

  /** Ends the link, unless it has ended. */
  fail(why: TroupeError): void {
    this.failure ??= why;
  }

  /** Ends the link without a word, unless it has ended. */
  abandon(why: TroupeError): void {
    this.#told ||= !this.failure;
    this.fail(why);
  }

  /** Tells the server why the link has ended, unless it knows. */
  sayGoodbye(): void {
    if (!this.failure || this.#told) return;
    const { reason, subject, detail } = this.failure;
    this.#told = true;
    this.packer.sayGoodbye({ reason, detail: clip(subject ? `${subject}: ${detail}` : detail) });
  }
}
