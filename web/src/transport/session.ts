import { TroupeError, textOf, told } from "../reasons.js";
import type { Conn, Listener } from "./conn.js";
import { answer, type Token } from "./token.js";

/** What a transport does for a session. */
interface Socket {
  /** Sends a message of the handshake. */
  write(message: Uint8Array): void;
  send(packet: Uint8Array): void;
  close(): void;
}

/** Bounds the packets that come before anybody listens. */
const maxEarly = 64;

/** What both transports do alike: the handshake, the timeout, and the end. */
export class Session implements Conn {
  readonly transport: string;
  /** Is fulfilled when the server accepts the token. */
  readonly accepted: Promise<void>;
  /** Whether the token has been sent, and is therefore used up. */
  answered = false;
  #challenged = false;
  #socket: Socket | undefined;
  readonly #token: Token;
  readonly #early: Uint8Array[] = [];
  #verdict: { accept(): void; refuse(why: unknown): void } | undefined;
  #listener: Listener | undefined;
  #ended: TroupeError | undefined;
  /** It counts the timer's calls, and not the clock, so that a page which was frozen first reads what has come. */
  #silence = 0;
  readonly #watch = setInterval(() => {
    if (++this.#silence > this.#token.timeout)
      this.end(new TroupeError("timeout", "the server has been silent for too long"));
  }, 1000);

  constructor(transport: string, token: Token) {
    this.transport = transport;
    this.#token = token;
    this.accepted = new Promise((accept, refuse) => (this.#verdict = { accept, refuse }));
  }

  /** Gives it its socket, before any message. */
  attach(socket: Socket): void {
    this.#socket = socket;
    if (this.#ended) socket.close();
  }

  /** Takes a message of the handshake, and then of the transport's reliable order. */
  take(message: Uint8Array): void {
    if (!this.#verdict) {
      this.deliver(message);
    } else if (!this.#challenged) {
      this.#challenged = true;
      void this.#answer(message);
    } else if (message.length === 1 && message[0] === 0) {
      this.#verdict.accept();
      this.#verdict = undefined;
    } else {
      const [reason = "", ...text] = new TextDecoder().decode(message.subarray(1, 513)).split(": ");
      this.end(told(reason, text.join(": ")));
    }
  }

  async #answer(challenge: Uint8Array): Promise<void> {
    try {
      const message = await answer(this.#token, challenge);
      if (this.#ended) return; // The token stays good for another transport.
      this.#socket?.write(message);
      this.answered = true;
    } catch (thrown) {
      const broke = new TroupeError("disconnected", `the handshake broke off: ${textOf(thrown)}`);
      this.end(thrown instanceof TroupeError ? thrown : broke);
    }
  }

  /** Takes a packet or a keep-alive. */
  deliver(packet: Uint8Array): void {
    this.#silence = 0;
    if (this.#ended) return;
    if (this.#listener) this.#listener.receive(packet);
    else if (this.#early.length < maxEarly) this.#early.push(packet);
  }

  /** Ends the session, unless it has ended. */
  end(why: TroupeError): void {
    if (this.#ended) return;
    this.#ended = why;
    clearInterval(this.#watch);
    this.#socket?.close();
    this.#verdict?.refuse(why);
    this.#verdict = undefined;
    this.#listener?.end(why);
  }

  send(packet: Uint8Array): void {
    if (!this.#ended) this.#socket?.send(packet);
  }

  listen(listener: Listener): void {
    const ended = this.#ended;
    this.#listener = listener;
    for (const packet of this.#early.splice(0)) listener.receive(packet);
    if (ended) listener.end(ended);
  }

  close(): void {
    this.#listener = undefined;
    this.end(new TroupeError("left"));
  }

  /** Ends the session because its transport has. */
  lost(url: string): void {
    const opening = `${url} cannot be opened; check that the server runs, and that it allows this page's origin`;
    this.end(new TroupeError("disconnected", this.answered ? "the connection was closed" : opening));
  }
}
