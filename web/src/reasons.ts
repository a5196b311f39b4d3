import { reasonBytes } from "./limits.js";

/**
 * Why something was dropped, refused or ended: the names of Go's package reasons, and then those
 * with which a transport refuses a token. Later releases may add some, so give a switch a default.
 */
export type Reason =
  | "not_owner"
  | "no_owner"
  | "no_actor"
  | "no_component"
  | "not_relevant"
  | "not_authority"
  | "out_of_reach"
  | "stale"
  | "too_large"
  | "saturated"
  | "bad_value"
  | "unknown"
  | "no_handler"
  | "wrong_class"
  | "cycle"
  | "mailbox_full"
  | "already_answered"
  | "refused"
  | "input_late"
  | "duplicate"
  | "client_stalled"
  | "too_many_actors"
  | "overrun"
  | "emulated"
  | "not_predicted"
  | "view_too_old"
  | "no_service"
  | "no_level"
  | "save_failed"
  | "overloaded"
  | "draining"
  | "destroyed"
  | "travelled"
  | "confirmed"
  | "mispredicted"
  | "actor_panicked"
  | "actor_stuck"
  | "left"
  | "kicked"
  | "replaced"
  | "timeout"
  | "disconnected"
  | "rate_limited"
  | "validation_failed"
  | "reliable_overflow"
  | "protocol_violation"
  | "incompatible"
  | "load_failed"
  | "match_full"
  | "match_ended"
  | "match_empty"
  | "match_stalled"
  | "host_stopped"
  | "token_expired"
  | "token_reused"
  | "token_invalid"
  | "forged"
  | "malformed"
  | "server_full";

const advice: Readonly<Partial<Record<Reason, string>>> = {
  not_owner: "give the actor an owner on the server, or declare the call any_client",
  not_authority: "do this on the server, through a SERVER call",
  no_actor: "the target has ended or has not arrived; use watch to learn when an actor ends",
  too_large: "send less, declare the call reliable, or raise the limit",
  saturated: "send less, declare the call reliable, or raise the byte budget",
  bad_value: "give each field its type, and keep numbers finite and within their range",
  unknown: "give newGame the classes of each generated file, and generate them from the server's schema",
  not_predicted: "declare the property predicted, or leave it to the server",
  reliable_overflow: "make fewer reliable calls, or keep the data in a property",
  incompatible: "update the client",
};

/** A reason with its circumstances. */
export class TroupeError extends Error {
  override readonly name = "TroupeError";
  readonly reason: Reason;
  /** The class, or the class and its member, that was concerned. It may be empty. */
  readonly subject: string;
  /** It may come from the server, so show it as text. */
  readonly detail: string;

  constructor(reason: Reason, detail = "", subject = "") {
    const fix = Object.hasOwn(advice, reason) ? `; ${advice[reason]}` : "";
    super([subject, reason, detail].filter(Boolean).join(": ") + fix);
    this.reason = reason;
    this.subject = subject;
    this.detail = detail;
  }
}

/** @internal Returns the error that the other end has named. */
export function told(reason: string, detail: string, subject = ""): TroupeError {
  return new TroupeError(clip(reason || "disconnected") as Reason, clip(detail), subject);
}

/** @internal Makes text fit to travel with a reason. */
export function clip(text: string): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(reasonBytes)).read);
}

/** @internal Returns the text of anything that was thrown. */
export function textOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** @internal Throws unless the server has kept a rule of the protocol. */
export function need(kept: unknown, broken: string): asserts kept {
  if (!kept) throw new TroupeError("protocol_violation", broken);
}

/** @internal Reports whether a connection may have ended through nobody's will or fault, so that it may come back. */
export function accidental(reason: Reason): boolean {
  return reason === "timeout" || reason === "disconnected" || reason === "reliable_overflow";
}
