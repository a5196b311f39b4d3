// The host's answers, as package internal/inspect has them, and the way to ask for them.

export interface Sample {
  ticks: number;
  mean_ms: number;
  longest_ms: number;
  down: number;
  up: number;
}

export interface Match {
  id: string;
  game: string;
  pool?: string;
  started: string;
  tick_rate: number;
  connections: number;
  actors: number;
  samples: Sample[];
}

export interface Matches {
  running: number;
  found: number;
  offset: number;
  size: number;
  headroom: number;
  matches: Match[];
}

export interface Player {
  player_id: number;
  player: string;
  pawn: number;
  state: "playing" | "spectating" | "loading" | "away" | "bot";
  round_trip_ms: number;
  loss: number;
  waiting_updates: number;
  reliable_bytes: number;
}

export interface Row {
  up: boolean;
  class: string;
  kind: "property" | "call" | "input" | "other";
  name: string;
  bits: number;
}

export interface Traffic {
  seconds: number;
  rows: Row[];
}

export interface Entry {
  reason: string;
  class: string;
  member: string;
  count: number;
  ago: number;
  event: string;
  detail: string;
  fix: string;
  routine: boolean;
}

export interface Status extends Match {
  tick: number;
  level: string;
  players: Player[];
  player_count: number;
  traffic: Traffic;
  recent: Entry[];
  drops: Record<string, number>;
}

export type Box = [left: number, bottom: number, right: number, top: number];

export interface Class {
  name: string;
  count: number;
  seen: number;
  placed: boolean;
  pawn: boolean;
}

export interface Dot {
  id: number;
  class: number;
  x: number;
  y: number;
  yaw: number;
  player?: number;
  seen?: boolean;
}

/** Go's inspect.Map. */
export interface MatchMap {
  classes: Class[];
  dots: Dot[];
  within: number;
  sampled: boolean;
  bounds: Box | null;
  eyes: [number, number][];
}

export interface Named {
  id: number;
  name: string;
}

export interface Explanation {
  has: boolean;
  arrived: boolean;
  why: string;
  role: string;
  owned: boolean;
}

export interface Property {
  component: string;
  key: number;
  name: string;
  value: string;
  ref: number;
  condition: string;
  status: "" | "sent" | "waiting" | "hidden";
  why: string;
}

export interface Actor {
  id: number;
  class: string;
  position: [number, number, number];
  placed: boolean;
  owner: Named | null;
  parent: Named | null;
  player: Named | null;
  replication: string;
  range: number;
  clients: number;
  properties: Property[];
  omitted: number;
  explanation: Explanation | null;
}

/** An answer other than 200. */
export class Refusal extends Error {
  readonly status: number;
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

const tokenKey = `troupe admin token ${location.pathname}`;

/** The admin token, which this tab keeps across reloads if it may store anything. */
export class Api {
  #token = "";

  constructor() {
    try {
      this.#token = sessionStorage.getItem(tokenKey) ?? "";
    } catch {
      // The page then asks again after a reload.
    }
  }

  get token(): string {
    return this.#token;
  }

  set token(token: string) {
    this.#token = token;
    try {
      sessionStorage.setItem(tokenKey, token);
    } catch {
      // Likewise.
    }
  }

  /** The address is relative, so that it holds under any prefix. */
  async get<T>(path: string, query: Record<string, string | number>, signal: AbortSignal): Promise<T> {
    const parameters = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
    const bytes = String.fromCharCode(...new TextEncoder().encode(this.#token)); // A header holds no wider characters.
    const headers: Record<string, string> = bytes ? { Authorization: `Bearer ${bytes}` } : {};
    const response = await fetch(`inspect/api/${path}?${parameters}`, { headers, signal });
    if (response.ok) return (await response.json()) as T;
    const body = (await response.json().catch(() => ({}))) as { reason?: string; error?: string };
    throw new Refusal(response.status, body.reason ?? "", body.error ?? `status ${response.status}`);
  }
}
