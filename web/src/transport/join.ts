import { concat } from "../bytes.js";
import { TroupeError, textOf } from "../reasons.js";
import { checkAnswer, type Ticket, type TokenSource } from "./ticket.js";

/** How many bytes of a host's answer are read. */
const maxAnswer = 64 << 10;

/** Describes whom openJoin asks, and for what. */
export interface OpenJoin {
  /** Where the server is. The default is the page's origin. */
  readonly url?: string;
  /** For the game to use. It identifies nobody. */
  readonly nickname?: string;
  /** A game type, by default the host's first, and a pool of its matches. */
  readonly game?: string;
  readonly pool?: string;
  /** Whoever has this text, of 16 to 128 bytes, is the same player. By default the host draws one, which the tab keeps across reloads. */
  readonly secret?: string;
}

/** Returns a source of tickets from a server that lets anybody join, at POST /v1/join. */
export function openJoin({ url, nickname, game, pool, secret: given }: OpenJoin = {}): TokenSource {
  const route = routeOf(url ?? globalThis.location?.origin, "join");
  const key = `troupe.secret ${route}`;
  let secret = given ?? remembered((storage) => storage.getItem(key));
  return async (signal) => {
    const ticket: Ticket & { secret?: string } = await request(route, { secret, nickname, game, pool }, {}, signal);
    secret = ticket.secret ?? secret;
    if (given === undefined) remembered((storage) => storage.setItem(key, secret ?? ""));
    return ticket;
  };
}

/** Uses the tab's storage, which a browser may forbid. Node's clients would all share theirs. */
function remembered<T>(use: (storage: Storage) => T): NonNullable<T> | undefined {
  try {
    return (globalThis.document && use(sessionStorage)) || undefined;
  } catch {
    return undefined;
  }
}

/** Describes whom joinOrCreate asks, and for what. */
export interface JoinOrCreate {
  /** Where the admin routes are, with any prefix that they are mounted under. */
  readonly url: string;
  readonly adminToken?: string;
  readonly game?: string;
  readonly pool?: string;
  /** The name under which the client joins, and reconnects. */
  readonly player: string;
}

/**
 * Returns a source of tickets from a host's POST /v1/join-or-create. It is for development, tools and load
 * tests. Whoever can use that route can manage every match, so a client that players run must never reach it.
 */
export function joinOrCreate({ url, adminToken, game, pool, player }: JoinOrCreate): TokenSource {
  if (!player)
    throw new TypeError("joinOrCreate has no player; give it a name, under which the client also reconnects");
  const route = routeOf(url, "join-or-create");
  return (signal) =>
    request(route, { game, pool, player }, adminToken ? { Authorization: `Bearer ${adminToken}` } : {}, signal);
}

function routeOf(url: string | undefined, name: string): string {
  if (!url || !/^https?:\/\/[^/]/.test(url))
    throw new TypeError(`the host's URL is ${url}; write it like http://127.0.0.1:8080`);
  return `${url.replace(/\/$/, "")}/v1/${name}`;
}

async function request(
  route: string,
  fields: object,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Ticket> {
  // A redirect would take the secret somewhere that nobody named.
  const options = { method: "POST", redirect: "error", body: JSON.stringify(fields), signal } as const;
  const response = await fetch(route, {
    ...options,
    headers: { ...headers, "Content-Type": "application/json" },
  }).catch((thrown) => {
    signal.throwIfAborted();
    throw new TroupeError(
      "disconnected",
      `${route} gave no ticket (${textOf(thrown)}); start the server, or correct its URL`,
    );
  });
  const answer = await readJSON(response);
  if (response.ok && typeof answer?.token === "string") return answer as unknown as Ticket;
  checkAnswer(answer);
  throw new TroupeError(
    "disconnected",
    `${route} answered with status ${response.status} and no ticket; check the URL, and that the host has this route`,
  );
}

async function readJSON({ body }: Response): Promise<Record<string, unknown> | undefined> {
  const reader = body?.getReader();
  let data: Uint8Array = new Uint8Array(0);
  try {
    for (let next = await reader?.read(); next?.value && data.length <= maxAnswer; next = await reader?.read()) {
      data = concat([data, next.value]);
    }
    await reader?.cancel();
    return JSON.parse(new TextDecoder().decode(data));
  } catch {
    return undefined;
  }
}
