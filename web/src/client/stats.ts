import type { Stage } from "./stage.js";

/** Describes a client and its present connection. */
export interface Stats {
  /** "webtransport" or "websocket". */
  readonly transport: string;
  /** The smoothed round-trip time, in milliseconds. */
  readonly roundTrip: number;
  /** The recent shares, from 0 to 1, of the client's packets and of the server's that were lost. */
  readonly loss: number;
  readonly lossDown: number;
  /** These count Troupe's packets, without the transport's framing. */
  readonly bytesSent: number;
  readonly bytesReceived: number;
  /** The newest tick that the server has been heard at, the last that the client has run, and the moment at which others are shown. */
  readonly serverTick: number;
  readonly tick: number;
  readonly viewTick: number;
  /** The steps that had input, and the server's states that differed from the prediction, apart from teleports. */
  readonly predictedTicks: number;
  readonly corrections: number;
  /** The client has lost its connection, and is not yet back. */
  readonly reconnecting: boolean;
  /** The server has acknowledged every reliable call and answered every prediction, and update has nothing to handle. */
  readonly settled: boolean;
}

/** @internal */
export function statsOf(stage: Stage, rest: Pick<Stats, "transport" | "reconnecting" | "settled">): Stats {
  const { link, clock, tick, predictedTicks, corrections } = stage;
  const { ledger, receipts, bytesSent } = link.packer;
  return {
    ...rest,
    roundTrip: ledger.path.smooth,
    loss: ledger.path.loss,
    lossDown: receipts.loss,
    bytesSent,
    bytesReceived: link.bytesReceived,
    serverTick: link.heard,
    tick: tick - 1,
    viewTick: clock.view,
    predictedTicks,
    corrections,
  };
}
