import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { built } from "./server.js";

/** Runs "troupe serve" on loopback for the present test file, and returns its URL. */
export async function host() {
  const flags = [
    "--open-join",
    "--udp",
    "127.0.0.1:0",
    "--http",
    "127.0.0.1:0",
    "--drain",
    "none",
    "--max-load",
    "none",
    "--log-level",
    "error",
  ];
  const child = spawn(`${built}/troupe`, ["serve", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  after(() => child.kill());
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /^listening on (\S+)/.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error("the host has not started");
}
