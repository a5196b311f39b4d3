import { Client, openJoin } from "@troupe-net/client";
import { draw } from "./draw.js";
import { Bell, game } from "./game.js";

/** Sets an element's text. Never use innerHTML for what players or the server have written. */
function say(id: string, text: string): void {
  const element = document.getElementById(id);
  if (element && element.textContent !== text) element.textContent = text;
}

async function play(): Promise<void> {
  const pen = document.querySelector("canvas")?.getContext("2d");
  if (!pen) throw new Error("the page has no canvas");
  say("status", "Connecting…");
  // This suits development. In a real game the tokenSource asks your backend.
  const client = await Client.dial({ game, tokenSource: openJoin() });
  Object.assign(globalThis, { client }); // To explore from the browser's console.

  // The behaviours' callbacks run in update, which returns why the client has ended, if it has.
  while (!client.update()) {
    draw(pen, client);
    const { rings, lastRinger } = client.all(Bell)[0]?.state ?? {};
    const { reconnecting, transport, roundTrip } = client.stats();
    say("news", rings ? `${lastRinger?.slice(0, 12)} rang the bell (ring ${rings})` : "");
    say("status", reconnecting ? "Reconnecting…" : `${transport}, ${Math.round(roundTrip)} ms`);
    await new Promise(requestAnimationFrame);
  }
  throw client.err;
}

play().catch((error: Error) => say("status", `Not connected: ${error.message}. Reload to try again.`));
