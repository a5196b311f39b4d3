import { told } from "../reasons.js";

/** A host's answer to a request for a token, as its JSON has it. */
export interface Ticket {
  readonly token: string;
  readonly websocket_url?: string;
  readonly webtransport_url?: string;
  readonly certificate_hashes?: readonly string[];
}

/** Fetches a new ticket. It should give up when the signal does. */
export type TokenSource = (signal: AbortSignal) => Promise<Ticket>;

export type Transport = "webtransport" | "websocket";

/** @internal Throws if a host's answer is its refusal. */
export function checkAnswer(answer: unknown): void {
  const { token, reason, error } = (answer ?? {}) as Record<string, unknown>;
  if (!token && typeof reason === "string") throw told(reason, String(error ?? ""));
}
