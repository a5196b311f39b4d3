// Plays the page of a game that "troupe new" has just written.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { built, repository } from "../rig/server.js";
import { launch, shows, until, watch } from "./chromium.js";
import { viewport } from "./player.js";
import { start } from "./programs.js";

const folder = await mkdtemp(join(tmpdir(), "troupe-starter-"));
const browser = await launch();
after(() => Promise.all([browser.close(), rm(folder, { recursive: true })]));

const run = (cwd, command, ...args) =>
  promisify(execFile)(command, args, { cwd: join(folder, cwd) }).catch((e) => assert.fail(e.message + e.stdout));
await run(".", `${built}/troupe`, "new", "--runtime", repository, "--module", "example.com/bells", ".");

/** Builds and starts the game's server, and returns a function that opens its page. */
async function serve(t) {
  await run(".", "go", "build", "-buildvcs=false", "-o", "bin/", "./cmd/server");
  const flags = ["--http", "127.0.0.1:0", "--udp", "127.0.0.1:0", "--max-load", "none", "--log-level", "error"];
  const { groups } = await start(t, join(folder, "bin/server"), flags, /(\S+) \(browsers\)/);
  return async () => {
    const page = await browser.newPage({ viewport });
    t.after(() => page.close());
    const faults = watch(page);
    await page.goto(groups[0]);
    return Object.assign(page, { faults });
  };
}

const pawnOf = (page) => until(page, () => globalThis.client?.player.pawn);

test("with only Go, a new game's page joins, walks to the bell and rings it", async (t) => {
  const open = await serve(t);
  const ann = await open();
  const pawn = await pawnOf(ann);
  const bob = await open();
  await pawnOf(bob);

  // She goes back and forth until a press of E falls within the bell's reach.
  while (!(await ann.textContent("#news"))) {
    const key = (await ann.evaluate(() => client.read(client.player.pawn).position.x)) < 0 ? "KeyD" : "KeyA";
    await ann.keyboard.down(key);
    await until(ann, (sign) => sign * client.read(client.player.pawn).position.x > -0.5, key === "KeyD" ? 1 : -1);
    await ann.keyboard.up(key);
    await ann.keyboard.press("KeyE");
  }
  await shows(bob, "news", /guest-\w+ rang the bell/);
  await until(bob, (pawn) => client.display(pawn).position.x > -4, pawn);
  await shows(ann, "status", "webtransport");
  assert.deepEqual(
    [...ann.faults, ...bob.faults].filter((fault) => !/client_stalled/.test(fault)),
    [],
  );
});

test("its README's commands rebuild the page from its source", async (t) => {
  const main = join(folder, "web/src/main.ts");
  await writeFile(main, `${await readFile(main, "utf8")}\ndocument.title = "Rebuilt";\n`);
  await run("web", "npm", "install", "--prefer-offline", "--no-audit", "--no-fund");
  await run("web", "npm", "run", "bundle");
  const page = await (await serve(t))();
  await pawnOf(page);
  assert.equal(await page.title(), "Rebuilt");
});
