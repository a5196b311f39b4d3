import { utf8 } from "../bytes.js";
import * as limits from "../limits.js";
import * as wire from "../pb/wire.troupe.js";
import { need } from "../reasons.js";
import type { Event, LevelEvent } from "./events.js";
import type { Item } from "./parse.js";

export function fitsKey(text: string): boolean {
  return utf8(text).length <= limits.keyBytes;
}

/** What the client knows of its way into the present level. */
export class Entry {
  /** That of the last level that the game was told of, or 0 before the login is accepted. */
  epoch = 0n;
  /** A level whose destroyed keys have not all come, and those that have. */
  #coming: wire.Enter | undefined;
  #gone: string[] = [];
  /** Counts the keys of the present level. */
  #keys = 0;
  /** The last of the channels that begin before all others. Every channel up to opened has. */
  #first = 0;
  #opened = 0;
  /** When the client last waited for none of these, or got further. Undefined stands for the next flush. */
  #movedAt: number | undefined;
  readonly #hasOpened: (channel: number) => boolean;

  constructor(hasOpened: (channel: number) => boolean) {
    this.#hasOpened = hasOpened;
  }

  /** Takes a message of channel 0 that follows the handshake, and returns what the game is to hear, if anything. */
  take({ kind, body }: Item, channels: number, maxKeys: number): LevelEvent | undefined {
    if (kind === wire.Kind.ENTER) {
      const enter = wire.Enter.decode(body);
      need(enter.epoch > (this.#coming?.epoch ?? this.epoch), "a level's epoch does not rise");
      need(this.epoch === 0n || channels === 0, "a level begins before the last one's channels have closed");
      need(enter.gone <= maxKeys && fitsKey(enter.level), "a level has too many keys, or too long a name");
      [this.#coming, this.#gone, this.#keys] = [enter, [], 0];
    } else {
      need(kind === wire.Kind.GONE && (this.#coming || this.epoch > 0), "the news of a level is out of order");
      for (const key of wire.Gone.decode(body).keys) {
        need(++this.#keys <= maxKeys && fitsKey(key), "a level has too many keys, or too long a key");
        this.#gone.push(key);
      }
    }
    this.#movedAt = undefined;
    const level = this.#coming;
    if (level && this.#gone.length < level.gone) return undefined;
    this.epoch = level?.epoch ?? this.epoch;
    this.#coming = undefined;
    return { kind: "level", tick: 0, level, gone: this.#gone.splice(0) };
  }

  /** Notes what an opening says of the first channels, and reports whether it is one of them. */
  noteOpening(channel: number, first: number): boolean {
    need(first <= channel + 2 * limits.seats, "too many channels are to begin first");
    if (first > this.#opened) this.#first = Math.max(this.#first, first);
    return channel <= this.#first;
  }

  #awaitsFirst(): boolean {
    for (; this.#opened < this.#first; this.#opened++, this.#movedAt = undefined) {
      if (!this.#hasOpened(this.#opened + 1)) return true;
    }
    return this.#first !== 0 && this.epoch === 0n;
  }

  /** Reports whether the server has announced something, and has not sent it for too long. */
  overdue(now: number): boolean {
    const waiting = this.#coming || this.#awaitsFirst();
    this.#movedAt = waiting ? (this.#movedAt ?? now) : now;
    return now - this.#movedAt > limits.load;
  }

  /** Reports whether the events wait for the first channels. Once those have opened, it puts their openings ahead. */
  gates(events: Event[]): boolean {
    if (this.#first === 0) return false;
    if (this.#awaitsFirst()) return true;
    const rank = (event: Event) => {
      if (event.kind === "level" && event.level && !event.level.load) return 0;
      return event.kind === "open" ? Math.min(event.channel.number, this.#first + 1) : this.#first + 1;
    };
    events.sort((a, b) => rank(a) - rank(b));
    this.#first = 0;
    return false;
  }
}
