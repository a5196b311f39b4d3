import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { built } from "../rig/server.js";

/** Runs a program for the length of a test, and returns the groups of the first line that matches a pattern. */
export async function start(t: TestContext, program: string, args: string[], pattern: RegExp) {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = (signal: NodeJS.Signals = "SIGKILL") => {
    child.kill(signal);
    return exited;
  };
  t.after(() => stop());
  for await (const line of createInterface({ input: child.stdout })) {
    const groups = pattern.exec(line)?.slice(1);
    if (groups) return { groups, stop };
  }
  throw new Error(`${program} never printed ${pattern}`);
}

/** Runs "troupe play" on loopback, by default with no bots. */
export async function play(t: TestContext, ...flags: string[]) {
  const args = ["play", "--http", "127.0.0.1:0", "--team-size", "0", ...flags];
  const { groups, stop } = await start(t, `${built}/troupe`, args, /^Inspector: +((\S+)\/inspect#token=(\S+))/);
  const [inspector, url, token] = groups;
  const admin = (path: string, method = "GET") =>
    fetch(`${url}/v1/${path}`, { method, headers: { Authorization: `Bearer ${token}` } });
  return { url, inspector, admin, stop };
}
