import type { Client } from "@troupe-net/client";
import { byId, show } from "../../inspector/dom.js";

const transports: Record<string, string> = { webtransport: "WebTransport", websocket: "WebSocket" };
/** The milliseconds between two readings, which would otherwise flicker. */
const readEvery = 500;

const percent = (share: number): string => `${Math.round(100 * share)}%`;

/** The readout of the connection, and the controls that make it worse. */
export class NetworkPanel {
  /** Counts the corrections that no pickup explains. */
  mispredictions = 0;
  readonly #lag = byId<HTMLInputElement>("add-lag");
  readonly #loss = byId<HTMLInputElement>("add-loss");
  readonly #predict = byId<HTMLInputElement>("predict");
  #last = { at: -readEvery, bytes: 0 };

  render(client: Client, now: number): void {
    const [lag, loss] = [this.#lag.valueAsNumber, this.#loss.valueAsNumber / 100];
    const eachWay = { delay: lag / 2, loss };
    client.network = { up: eachWay, down: eachWay };
    client.predicting = this.#predict.checked;
    show("added-lag", `${lag} ms`);
    show("added-loss", percent(loss));

    if (now < this.#last.at + readEvery) return;
    const stats = client.stats();
    const rate = Math.max(stats.bytesReceived - this.#last.bytes, 0) / (now - this.#last.at);
    this.#last = { at: now, bytes: stats.bytesReceived };
    show("transport", transports[stats.transport] ?? stats.transport);
    show("ping", `${Math.round(stats.roundTrip)} ms`);
    show("loss", `${percent(stats.loss)} up, ${percent(stats.lossDown)} down`);
    show("received", `${rate.toFixed(1)} kB/s`);
    show("mispredicted", `${this.mispredictions}`);
  }
}
