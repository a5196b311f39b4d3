import { malformed } from "../codec/bits.js";
import { type Block, Reader } from "../codec/reader.js";
import { resolve, type Version } from "../codec/versions.js";
import * as wire from "../pb/wire.troupe.js";
import { need, type Reason } from "../reasons.js";
import { Spans } from "./acks.js";
import { Channel } from "./channel.js";
import { Entry, fitsKey } from "./entry.js";
import { type Event, EventQueue, type News, type Standing } from "./events.js";
import type { Link } from "./link.js";
import { Orderer, type Recipient } from "./orderer.js";
import { count, type Item, type Packet } from "./parse.js";

/** Turns the server's items and blocks into events. It throws for whatever the protocol forbids. */
export class Inbox implements Recipient {
  readonly hold = { bytes: 0, parked: 0 };
  readonly queue: EventQueue;
  readonly entry = new Entry((number) => Boolean(this.#byNumber.get(number)?.class) || this.#closed.has(number));
  readonly #link: Link;
  readonly #control = new Orderer(this);
  readonly #byNumber = new Map<number, Channel>();
  readonly #bySerial = new Map<number, Channel>();
  readonly #closed = new Spans();
  /** The game was stalled when the present packet came. */
  #behind = false;
  /** The size of the last level's keys, which counts once another level follows. */
  #keyBytes = 0;

  constructor(link: Link, now: number) {
    this.#link = link;
    this.queue = new EventQueue(now);
  }

  get heldBytes(): number {
    return this.#link.limits.heldBytes;
  }

  /** Takes a packet, and reports whether all of it is stored. */
  take(p: Packet, at: number): boolean {
    // Past this, packets go unacknowledged, so even a server that ignores the pause cannot fill memory.
    if (this.queue.bytes > 2 * this.heldBytes) return false;
    this.#behind = this.queue.stalled(at, this.heldBytes);
    for (const item of p.before) this.#takeItem(item);
    const whole = this.#takeBlocks(p);
    for (const item of p.after) this.#takeItem(item);
    return whole;
  }

  /** Returns what has come since the last call. */
  events(now: number): Event[] {
    this.queue.drained = now;
    if (this.entry.gates(this.queue.events)) return [];
    this.#link.packer.receipts.owed ||= this.queue.paused(this.heldBytes);
    this.#keyBytes = 0;
    return this.queue.take();
  }

  #takeItem(item: Item): void {
    let channel = this.#byNumber.get(item.channel);
    need(item.channel === 0 || this.#link.classes, "a channel opened before the handshake ended");
    if (item.channel === 0) {
      this.#control.accept(item);
    } else if (item.seq === 0 && !channel?.class) {
      this.discard("no_actor");
    } else if (!this.#closed.has(item.channel)) {
      channel ??= new Channel(item.channel, this);
      this.#byNumber.set(item.channel, channel);
      channel.orderer.accept(item);
    }
  }

  #takeBlocks(p: Packet): boolean {
    let whole = true;
    const reader = new Reader(p.blocks, p.tick, this.#link.classes ?? []);
    for (let block = reader.next(); block; block = reader.next()) {
      const channel = this.#bySerial.get(block.serial);
      if (channel && p.tick > channel.opened && !this.#takeBlock(channel, block, false)) {
        this.discard("stale");
        whole = false;
      }
    }
    return whole;
  }

  /** Reports whether the block's baselines are kept. */
  #takeBlock(channel: Channel, block: Block, last: boolean): boolean {
    const state = channel.versions.add(block, this.#link.limits.stateBytes);
    if (!state) return false;
    const event = { kind: "state", channel, tick: state.tick, state, last } as const;
    if (last) this.queue.pushReliable(event, state.bytes);
    else if (this.#behind) this.queue.deferred.add(channel);
    else this.queue.events.push(event);
    return true;
  }

  discard(reason: Reason): void {
    this.#link.report.miss(reason);
  }

  release(message: Item): void {
    const { kind, bulk, body, stamp } = message;
    need(!bulk || (kind === wire.Kind.STATE && message.channel !== 0), "only state may take the bulk lane");
    if (message.channel === 0) {
      this.#takeNews(message);
      return;
    }
    const channel = this.#byNumber.get(message.channel);
    need(channel && !channel.class === (kind === wire.Kind.OPEN), "a channel's messages are out of order");
    if (kind === wire.Kind.OPEN) {
      this.#open(channel, message);
    } else if (kind === wire.Kind.STATE) {
      need(this.#takeBlock(channel, this.#single(body, stamp), !bulk), malformed);
    } else if (message.seq === 0 && this.#behind) {
      this.discard("client_stalled");
    } else {
      this.queue.pushReliable({ ...this.#decode(channel, message), channel, tick: stamp }, body.length);
    }
  }

  #takeNews(message: Item): void {
    if (!this.#link.classes) {
      this.#link.greet(message);
      return;
    }
    const event = this.entry.take(message, this.#bySerial.size, this.#link.limits.actors);
    if (event) this.queue.pushReliable(event, message.body.length + (event.level ? this.#keyBytes : 0));
    if (event?.level) this.#keyBytes = event.gone.reduce((sum, key) => sum + key.length, 0);
  }

  #decode(channel: Channel, { kind, body, stamp }: Item): News {
    if (kind === wire.Kind.CALL) return { kind: "call", call: wire.Call.decode(body) };
    if (kind === wire.Kind.REPLY) return { kind: "reply", reply: wire.Reply.decode(body) };
    if (kind === wire.Kind.AMEND) {
      const m = wire.Amend.decode(body);
      const revealed = this.#absolute(channel, m.revealed, stamp);
      return { kind: "amend", standing: this.#stand(channel, m.standing), revealed, removed: m.removed.map(count) };
    }
    need(kind === wire.Kind.CLOSE, "a message is of no known kind");
    this.#close(channel);
    return { kind: "close", cause: wire.Close.decode(body).cause };
  }

  #open(channel: Channel, { body, stamp }: Item): void {
    const { limits, packer } = this.#link;
    const m = wire.Open.decode(body);
    const block = this.#single(m.state, stamp);
    const state = channel.versions.add(block, limits.stateBytes);
    need(state, malformed);
    need(m.actor > 0 && !this.#bySerial.has(block.serial), "an actor arrived twice, or has no id");
    need(this.#bySerial.size < limits.actors && fitsKey(m.key), "too many actors arrived, or one with too long a key");
    channel.class = state.root.class;
    [channel.actor, channel.serial, channel.opened] = [count(m.actor), block.serial, stamp];
    this.#bySerial.set(block.serial, channel);
    const from = m.origin?.number ? m.origin : undefined;
    const event = {
      kind: "open",
      channel,
      tick: stamp,
      state,
      standing: this.#stand(channel, m.standing),
      initial: this.#absolute(channel, m.initial, stamp),
      key: m.key,
      origin: from && {
        pawn: count(from.pawn),
        tick: packer.counters.tick.read(from.tick),
        number: count(from.number),
      },
    } as const;
    // The first openings are few, and must not pause the server, as the game can take none until all have come.
    if (this.entry.noteOpening(channel.number, count(m.first))) this.queue.events.push(event);
    else this.queue.pushReliable(event, body.length);
  }

  #close(channel: Channel): void {
    this.queue.catchUp(channel);
    this.#link.outbox.abandon(channel);
    this.#link.steering.piloted.delete(channel);
    channel.orderer.abandon();
    this.#byNumber.delete(channel.number);
    this.#bySerial.delete(channel.serial);
    this.#closed.add(channel.number);
    need(this.#closed.runs.length <= this.#link.limits.actors, "channel numbers are not dense");
  }

  #stand(channel: Channel, given: wire.Standing | undefined): Standing {
    const { owner, ...rest } = given ?? wire.Standing.create();
    const { players, steering } = this.#link;
    need(rest.seat < players.length, "a standing names a player that the connection does not have");
    if (rest.autonomous && channel.class?.local?.spec.input) steering.piloted.add(channel);
    else steering.piloted.delete(channel);
    return { owner: count(owner), ...rest };
  }

  #single(stream: Uint8Array, tick: number): Block {
    const block = new Reader(stream, tick, this.#link.classes ?? []).next();
    need(block, malformed);
    return block;
  }

  /** Decodes a block that is no baseline, if the stream has one. */
  #absolute(channel: Channel, stream: Uint8Array, tick: number): Version | undefined {
    if (stream.length === 0) return undefined;
    const block = this.#single(stream, tick);
    need(block.shape.age === 0 && block.root.class === channel.class, malformed);
    return resolve(block, this.#link.limits.stateBytes);
  }
}
