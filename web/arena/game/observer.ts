import type { Context, Correction } from "@troupe-net/client";
import type * as pb from "../pb/arena.troupe.js";

/** Is told what happens, in order to show it. ctx is that of the actor concerned. */
export interface Observer {
  /** The kill feed. */
  kill?(ctx: Context, kill: pb.Kill): void;
  /** This player's hero is hit. */
  wound?(ctx: Context, wound: pb.Wound): void;
  /** Any hero's health has changed by an amount. */
  health?(ctx: Context, change: number): void;
  death?(ctx: Context, team: pb.Team): void;
  tracer?(ctx: Context, trace: pb.Trace, team: pb.Team): void;
  blast?(ctx: Context, at: pb.Vec2): void;
  /** A person on this player's team has pointed a place out. */
  mark?(ctx: Context, mark: pb.Mark): void;
  /** Runs for each correction of this player's hero, unless a pickup caused it. */
  mispredicted?(ctx: Context, correction: Correction): void;
}
