import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { WebSocket, WebSocketServer } from "ws";
import { findChromium, flags } from "./chromium.js";
import { viewport } from "./player.js";

/**
 * Returns a window in which only the front tab is visible, and the others are throttled. In Playwright's
 * own that never happens: its flags turn throttling off, and it emulates focus for every page.
 */
export async function ordinaryWindow(t) {
  const browser = await chromium.connectOverCDP(await withoutFocusEmulation(t, await startChromium(t)));
  return browser.contexts()[0];
}

/** Returns the address of its DevTools. */
async function startChromium(t) {
  const profile = await mkdtemp(join(tmpdir(), "troupe-chromium-"));
  const args = [
    ...flags,
    ...["--headless", "--no-sandbox", "--no-first-run", "--disable-dev-shm-usage", "--remote-debugging-port=0"],
    ...["--disable-background-networking", "--disable-component-update"],
    `--user-data-dir=${profile}`,
    `--window-size=${viewport.width},${viewport.height + 140}`,
    "about:blank",
  ];
  const child = spawn(findChromium(), args, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  t.after(async () => {
    child.kill();
    await exited;
    await rm(profile, { recursive: true, maxRetries: 10 });
  });
  for await (const line of createInterface({ input: child.stderr })) {
    const address = /^DevTools listening on (\S+)/.exec(line)?.[1];
    if (!address) continue;
    child.stderr.resume();
    return address;
  }
  throw new Error("Chromium has not started");
}

/** Returns the address of a relay to DevTools, which changes one command. */
async function withoutFocusEmulation(t, address: string) {
  const devTools = new WebSocket(address);
  const relay = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  t.after(() => relay.close());
  await Promise.all([once(devTools, "open"), once(relay, "listening")]);
  relay.once("connection", (playwright) => {
    devTools.on("message", (data) => playwright.send(String(data)));
    devTools.on("close", () => playwright.close());
    playwright.on("message", (data) => {
      const command = JSON.parse(String(data));
      if (command.method === "Emulation.setFocusEmulationEnabled") command.params.enabled = false;
      devTools.send(JSON.stringify(command));
    });
  });
  return `ws://127.0.0.1:${relay.address().port}`;
}
