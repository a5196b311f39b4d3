// The bounds that the wire format fixes, and the defaults of those that a server names. Times are in milliseconds.

export const protocol = 1;
export const packetBytes = 1100;
/** The most that one packet carries of a message. */
export const pieceBytes = 1024;
/** What a held piece or a queued event counts for beyond its bytes. */
export const overhead = 192;
export const inputBytes = 256;
export const nesting = 32;
/** The most properties of a class, and components of an actor. */
export const fields = 1024;
export const components = 256;
/** How many versions of an actor are kept. */
export const baselines = 32;
/** The longest chain of owners or parents. */
export const chain = 64;
export const seats = 8;
export const keyBytes = 128;
/** Into how many parts a tick is cut when the client says what it saw. */
export const viewParts = 8;
export const reasonBytes = 600;
export const maxTickRate = 240;
/** How many rounds of mail run at once. The rest waits for the next update. */
export const rounds = 8;
/** How much mail may wait before local calls are refused. */
export const mailbox = 65_536;
/** For how long the handshake, and then a level's first news, may take. */
export const timeout = 10_000;
export const load = 120_000;

export const defaults = Object.freeze({
  callBytes: 64 << 10,
  stateBytes: 1 << 20,
  reliableCalls: 4096,
  reliableBytes: 4 << 20,
  heldBytes: 4 << 20,
  upBytesPerSecond: 32_000,
  upBurstBytes: 128 << 10,
  upPacketsPerSecond: 300,
  upCallsPerSecond: 1000,
  leadMs: 1000,
  replyMs: 30_000,
  graceMs: 0,
  actors: 1_000_000,
});

export type Limits = Record<keyof typeof defaults, number>;

/** Returns the limits of a welcome, in which 0 means the default. */
export function resolve(named: Record<keyof Limits, bigint> | undefined): Limits {
  const limits: Limits = { ...defaults };
  for (const key of Object.keys(limits) as (keyof Limits)[]) {
    limits[key] = Math.min(Number(named?.[key] ?? 0), 2 ** 28) || defaults[key];
  }
  // A client also holds actors whose close is on its way, and its own.
  limits.actors = Math.max(limits.actors, defaults.actors);
  return limits;
}

/** Returns a duration in ticks, rounded up. */
export function ticks(ms: number, tickRate: number): number {
  return ms > 0 ? Math.ceil((ms * tickRate) / 1000 - 1e-9) : 0;
}
