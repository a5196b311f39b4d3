import { Link, type LinkConfig } from "../link/link.js";
import type { Sender } from "../link/packer.js";
import type { TroupeError } from "../reasons.js";
import type { Conn } from "../transport/conn.js";
import { Line, type Network } from "./emulate.js";

/** How long after the last flush the background takes over acknowledgements and resends. */
const standIn = 60;

/** What a connection needs of its client. stirred, if there is one, is called after each piece of work in the background. */
export interface Owner extends LinkConfig {
  readonly now: () => number;
  readonly network: () => Network;
  readonly stirred: (() => void) | undefined;
}

/**
 * Joins a link to its transport, through the emulated network. In the background it works whenever
 * a message comes, and not by its timers alone, since a hidden tab's are throttled.
 */
export class Wire implements Sender {
  readonly link: Link;
  readonly conn: Conn;
  readonly #owner: Owner;
  readonly #up = new Line();
  readonly #down = new Line();
  /** Why the transport has ended. That counts once all that came before it is read. */
  #ended: TroupeError | undefined;
  #closed = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #wakeAt = Infinity;

  constructor(conn: Conn, owner: Owner) {
    this.conn = conn;
    this.#owner = owner;
    this.link = new Link(owner, this, owner.now());
  }

  get split(): boolean {
    return (this.conn as Sender).split ?? false;
  }

  /** Starts the handshake. */
  start(): void {
    this.link.flush(this.#owner.now());
    this.conn.listen({
      receive: (packet) => {
        const { down, seed = 0 } = this.#owner.network();
        if (packet.length > 0 && !this.#closed) this.#down.push(packet, this.#owner.now(), down, 2 * seed + 1);
        this.#tend();
      },
      end: (why) => {
        this.#ended ??= why;
        this.#tend();
      },
    });
    this.#schedule(this.#owner.now());
  }

  send(packet: Uint8Array): void {
    const { up, seed = 0 } = this.#owner.network();
    const now = this.#owner.now();
    this.#up.push(packet, now, up, 2 * seed);
    this.#up.pop(now, (data) => this.conn.send(data));
    this.#schedule(now);
  }

  /** Passes on what has crossed the emulated network by now. */
  read(now: number): void {
    this.#up.pop(now, (data) => this.conn.send(data));
    this.#down.pop(now, (data, at) => this.link.receive(data, at));
    if (this.#ended && this.#down.next === Infinity) this.link.abandon(this.#ended);
  }

  /** Flushes, unless that was done lately. */
  keepUp(now: number): void {
    if (now - this.link.packer.now >= standIn) this.link.flush(now);
  }

  #tend(): void {
    const { link } = this;
    if (this.#closed || !this.#owner.stirred) return;
    const now = this.#owner.now();
    const welcomed = link.classes;
    this.read(now);
    if (welcomed === link.classes) this.keepUp(now);
    else link.flush(now);
    if (link.failure) this.hangUp();
    this.#schedule(now);
    this.#owner.stirred();
  }

  #schedule(now: number): void {
    const at = Math.min(now + standIn, this.#up.next, this.#down.next);
    if (this.#closed || !this.#owner.stirred || at >= this.#wakeAt) return;
    clearTimeout(this.#timer);
    this.#wakeAt = at;
    this.#timer = setTimeout(() => {
      this.#wakeAt = Infinity;
      this.#tend();
    }, at - now);
  }

  /** Closes the transport of a link that has ended, after its goodbye if it has one to say. */
  hangUp(): void {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#timer);
    this.link.sayGoodbye();
    this.#up.pop(Infinity, (data) => this.conn.send(data));
    this.conn.close();
  }
}
