import type { Version } from "../codec/versions.js";
import { overhead } from "../limits.js";
import type * as wire from "../pb/wire.troupe.js";
import type { Channel } from "./channel.js";

/** How an actor relates to this client. */
export interface Standing {
  readonly owner: number;
  readonly owned: boolean;
  readonly autonomous: boolean;
  readonly seat: number;
}

/** Names a spawn by a pawn's step. number is the pawn's count of spawns, that one included. */
export interface Origin {
  readonly pawn: number;
  readonly tick: number;
  readonly number: number;
}

export interface Opening {
  readonly kind: "open";
  readonly standing: Standing;
  readonly state: Version;
  readonly initial: Version | undefined;
  readonly key: string;
  readonly origin: Origin | undefined;
}

export interface Amendment {
  readonly kind: "amend";
  readonly standing: Standing;
  readonly revealed: Version | undefined;
  readonly removed: readonly number[];
}

/** What a channel's message says. A state is last if it came in the reliable order, as that of an actor which ends does. */
export type News =
  | Opening
  | Amendment
  | { readonly kind: "state"; readonly state: Version; readonly last: boolean }
  | { readonly kind: "call"; readonly call: wire.Call }
  | { readonly kind: "reply"; readonly reply: wire.Reply }
  | { readonly kind: "close"; readonly cause: wire.Close_Cause };

export type ActorEvent = News & { readonly channel: Channel; readonly tick: number };

/** The client enters a level, if there is one, and some of the actors that it placed are gone. */
export interface LevelEvent {
  readonly kind: "level";
  readonly tick: 0;
  readonly level: wire.Enter | undefined;
  readonly gone: readonly string[];
}

/** Something that the server said, in the order that the game is to see it. */
export type Event = ActorEvent | LevelEvent;

/** How long a game may leave its events before it counts as stalled. */
const stallAfter = 250;

/** Holds events until the game takes them. */
export class EventQueue {
  events: Event[] = [];
  /** The channels whose newest state is to follow the events, as it came while the game was stalled. */
  readonly deferred = new Set<Channel>();
  /** The cost of the events that cannot be dropped. */
  bytes = 0;
  /** When the game last asked for events. */
  drained: number;

  constructor(now: number) {
    this.drained = now;
  }

  pushReliable(event: Event, size: number): void {
    this.events.push(event);
    this.bytes += size + overhead;
  }

  /** Queues a channel's newest state, if that was put off. */
  catchUp(channel: Channel): void {
    if (!this.deferred.delete(channel)) return;
    const state = channel.versions.newest;
    this.events.push({ kind: "state", channel, tick: state.tick, state, last: false });
  }

  /** Reports whether the server is to start no reliable message. */
  paused(heldBytes: number): boolean {
    return this.bytes > heldBytes / 2;
  }

  /** Reports whether the game has fallen behind. State then coalesces, and unreliable calls are dropped. */
  stalled(now: number, heldBytes: number): boolean {
    return this.paused(heldBytes) || now - this.drained > stallAfter || this.events.length * overhead > heldBytes;
  }

  take(): Event[] {
    for (const channel of this.deferred) this.catchUp(channel);
    this.bytes = 0;
    return this.events.splice(0);
  }
}
