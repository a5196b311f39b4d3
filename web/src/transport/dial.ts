import { TroupeError, textOf } from "../reasons.js";
import type { Conn } from "./conn.js";
import { Session } from "./session.js";
import { checkAnswer, type Ticket, type TokenSource, type Transport } from "./ticket.js";
import { readToken } from "./token.js";
import { openWebSocket } from "./websocket.js";
import { openWebTransport } from "./webtransport.js";

/** How long WebTransport may take before WebSocket is tried, since a network that drops UDP says nothing. */
const fallBackAfter = 2000;
/** How long any other attempt, or a token source, may take. */
const patience = 10_000;
/** The time between two attempts to reconnect. */
const redialPause = 500;

/** Runs work with a signal that also aborts after some time, and gives up on it then. */
async function within<T>(
  ms: number,
  what: string,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const control = new AbortController();
  const { signal } = control;
  const relay = () => control.abort(outer?.reason);
  const timer = setTimeout(() => control.abort(new TroupeError("timeout", `${what} did not answer in time`)), ms);
  const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  outer?.addEventListener("abort", relay);
  try {
    return await Promise.race([aborted, work(signal)]);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", relay);
  }
}

/** Makes one client's connections. */
export class Dialler {
  readonly #source: TokenSource | undefined;
  readonly #only: Transport | undefined;
  /** WebTransport has failed where WebSocket worked, so later connections do not wait for it. */
  #fellBack = false;

  constructor({ tokenSource, transport }: { tokenSource?: TokenSource; transport?: Transport }) {
    if (transport !== undefined && transport !== "webtransport" && transport !== "websocket") {
      throw new TypeError(`transport is ${transport}; give "webtransport" or "websocket", or leave it out for either`);
    }
    this.#source = tokenSource;
    this.#only = transport;
  }

  #fetch(signal: AbortSignal | undefined): Promise<Ticket> {
    if (!this.#source)
      throw new TypeError("the client has no ticket; give it one from the match's host, or a tokenSource");
    return within(patience, "the token source", signal, this.#source);
  }

  /** Prefers WebTransport, and falls back to WebSocket. */
  async dial(given: Ticket | undefined, signal: AbortSignal | undefined): Promise<Conn> {
    let ticket = given ?? (await this.#fetch(signal));
    checkAnswer(ticket);
    const token = readToken(ticket?.token);
    const { webtransport_url: url, certificate_hashes: hashes } = ticket;
    const fallback = this.#only !== "webtransport" && ticket.websocket_url;
    const usable =
      url && typeof WebTransport === "function" && this.#only !== "websocket" && !(fallback && this.#fellBack);
    if (usable) {
      const session = new Session("webtransport", token);
      try {
        return await establish(
          session,
          url,
          fallback ? fallBackAfter : patience,
          signal,
          openWebTransport(url, hashes, session),
        );
      } catch (thrown) {
        const refused =
          thrown instanceof TroupeError && thrown.reason !== "timeout" && thrown.reason !== "disconnected";
        if (!fallback || refused || signal?.aborted || (session.answered && !this.#source)) throw thrown;
        if (session.answered) ticket = await this.#fetch(signal);
      }
    }
    const { websocket_url: socketURL } = ticket;
    if (!fallback || !socketURL) throw new TroupeError("disconnected", lacking(ticket, this.#only));
    const session = new Session("websocket", readToken(ticket.token));
    const conn = await establish(session, socketURL, patience, signal, openWebSocket(socketURL, session));
    this.#fellBack ||= Boolean(usable);
    return conn;
  }

  /** Tries again and again for some milliseconds, and then fails as the last attempt did. */
  async keepDialling(ms: number, outer: AbortSignal): Promise<Conn> {
    let last: unknown;
    const attempts = async (signal: AbortSignal) => {
      for (;;) {
        try {
          return await this.dial(undefined, signal);
        } catch (thrown) {
          signal.throwIfAborted();
          last = thrown;
        }
        await new Promise((resume) => setTimeout(resume, redialPause));
      }
    };
    return within(ms, "the server", outer, attempts).catch((thrown) => Promise.reject(last ?? thrown));
  }
}

/** Waits for the verdict on a session that is being opened. */
async function establish(
  session: Session,
  url: string,
  ms: number,
  signal: AbortSignal | undefined,
  opening: Promise<void>,
): Promise<Conn> {
  opening.catch((thrown) => {
    const unusable =
      thrown instanceof Error && /^(Syntax|Security|NotSupported|InvalidCharacter)Error$/.test(thrown.name);
    if (unusable) session.end(new TroupeError("disconnected", `${url} cannot be opened: ${textOf(thrown)}`));
    else session.lost(url);
  });
  session.accepted.catch(() => {}); // It may fail after this has given up.
  try {
    await within(ms, url, signal, () => session.accepted);
    return session;
  } catch (thrown) {
    session.close();
    throw thrown;
  }
}

function lacking(ticket: Ticket, only: Transport | undefined): string {
  if (only !== "websocket" && ticket.webtransport_url) {
    return "WebTransport needs a browser that has it, and a page on HTTPS or a loopback address; use WebSocket too";
  }
  return `the ticket has no URL for ${only ?? "WebSocket or WebTransport"}; have the host listen for that`;
}
