import type { TroupeError } from "../reasons.js";

/** Hears what a connection brings. */
export interface Listener {
  /** Takes over a packet. An empty one is a keep-alive. */
  receive(packet: Uint8Array): void;
  /** Is told once that the connection has ended, as timeout or disconnected, unless close has ended it. */
  end(why: TroupeError): void;
}

/** Authenticated datagrams that arrive whole. They may be lost, duplicated and reordered. */
export interface Conn {
  /** Its name, for {@link Stats}. */
  readonly transport: string;
  /** Never waits, and drops what it cannot send. */
  send(packet: Uint8Array): void;
  /** Is called once. What has come before is then delivered. */
  listen(listener: Listener): void;
  close(): void;
}
