// Plays the committed bundle in Chromium, against "troupe play".
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { after, test } from "node:test";
import { launch, shows, until, watch } from "./chromium.js";
import { begin, cameraRests, enter, hero, rest, screenAt, standsAt, stats, viewport, walk } from "./player.js";
import { play } from "./programs.js";

const markup = "<img src=x onerror=alert(1)>";
const browser = await launch();
after(() => browser.close());

/**
 * Returns a tab, with the WebSockets that it has opened and what it has logged. Each has a
 * window of its own, since one behind another gets few frames even with Playwright's flags.
 */
async function tab(t) {
  const page = await browser.newPage({ viewport });
  t.after(() => page.close());
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  return Object.assign(page, { sockets, faults: watch(page) });
}

/** A starved machine may make a client drop late calls, and say so. */
const serious = (faults) => faults.filter((fault) => !/client_stalled|willReadFrequently/.test(fault));

for (const [transport, query] of [
  ["WebTransport", ""],
  ["WebSocket", "?transport=websocket"],
]) {
  test(`over ${transport}, one tab moves and shoots, the other sees it, and a reload gets its pawn back`, async (t) => {
    const { url } = await play(t, "--score-limit", "1");
    const [ann, bob] = [await tab(t), await tab(t)];
    await enter(ann, url + query, markup);
    await shows(ann, "teams", /Red team.*<img/);
    await enter(bob, url + query, "Bob");
    await shows(ann, "teams", /Blue team.*Bob/);
    await begin(1, ann, bob);

    // Each stops at a wall, so it does not matter how late a key is let go.
    await Promise.all([walk(ann, "KeyW", 19.2), walk(bob, "KeyW", 19.2)]);
    await Promise.all([walk(ann, "KeyD", 29.2), walk(bob, "KeyA", 21)]);
    const [shooter, target] = [await rest(ann), await rest(bob)];
    await standsAt(bob, shooter);
    await standsAt(ann, target);
    const drawn = await screenAt(bob, shooter);
    assert.deepEqual([drawn.red, drawn.green, drawn.blue], [0xff, 0x54, 0x68], "Bob's canvas has a red hero there");

    await cameraRests(ann);
    const aim = await screenAt(ann, target);
    await ann.mouse.click(aim.x, aim.y);
    await shows(ann, "bullets", "19");
    await shows(bob, "health", "75");

    await ann.reload();
    await standsAt(ann, shooter);
    assert.equal((await hero(ann)).ref, shooter.ref);
    await shows(ann, "bullets", "19");

    for (const page of [ann, bob]) await shows(page, "transport", transport);
    assert.deepEqual([ann.sockets.length, bob.sockets.length], transport === "WebSocket" ? [2, 1] : [0, 0]);

    await cameraRests(ann);
    await ann.mouse.move(aim.x, aim.y);
    await ann.mouse.down();
    await shows(bob, "feed", `${markup} shot Bob`);
    assert.equal(await bob.locator("img").count(), 0);
    await ann.mouse.up();
    await shows(bob, "heading", "Red wins round 1, 1 to 0");
    await begin(2, ann, bob);
    assert.deepEqual(serious([...ann.faults, ...bob.faults]), []);
  });
}

test("it falls back to WebSocket on a network that drops UDP", async (t) => {
  const { url } = await play(t);
  const page = await tab(t);
  const drain = createSocket("udp4").bind(0, "127.0.0.1");
  t.after(() => drain.close());
  await once(drain, "listening");
  let dropped = 0;
  drain.on("message", () => dropped++);
  await page.route("**/v1/join", async (route) => {
    const ticket = await (await route.fetch()).json();
    const elsewhere = Object.assign(new URL(ticket.webtransport_url), { port: drain.address().port });
    await route.fulfill({ json: { ...ticket, webtransport_url: elsewhere.href } });
  });
  await enter(page, url, "Ann");
  await shows(page, "teams", "Ann");
  await shows(page, "transport", "WebSocket");
  assert.ok(dropped > 0, "it has tried WebTransport first");
  assert.equal(page.sockets.length, 1);
});

test("a nickname with markup is text in the game and in the inspector", async (t) => {
  const { url, inspector } = await play(t);
  const [mallory, bob] = [await tab(t), await tab(t)];
  await enter(mallory, url, markup);
  await enter(bob, url, "Bob");
  const showsText = async (id) => {
    await shows(bob, id, markup);
    assert.equal(await bob.locator("img").count(), 0);
  };
  await showsText("teams");
  const profile = await until(mallory, () => arena.session.client.player.playerState);

  await bob.setViewportSize({ width: 1440, height: 900 });
  await bob.goto(inspector);
  await bob.locator("#matches tr.pick").click();
  await bob.locator("#classes tr.pick", { hasText: "Profile" }).click();
  await bob.locator("#classes tr.pick", { hasText: `#${profile} of` }).click();
  await showsText("actor");
  assert.deepEqual(serious([...mallory.faults, ...bob.faults]), []);
});

test("a rocket is launched between shots, and the panel adds lag and loss and turns prediction off", async (t) => {
  const { url } = await play(t);
  const page = await tab(t);
  await enter(page, url, "Ann");
  await begin(1, page);
  await page.mouse.move(100, 100);
  await page.mouse.down();
  await shows(page, "bullets", /^1?\d$/);
  await page.keyboard.press("Space");
  await shows(page, "rockets", "1");
  await page.mouse.up();

  await page.keyboard.down("KeyA"); // An idle client sends too few packets to measure much.
  await page.fill("#add-lag", "300");
  await page.fill("#add-loss", "30");
  await shows(page, "ping", /^(2[5-9]\d|[3-9]\d\d|\d{4}) ms/);
  await shows(page, "loss", /^[1-9]\d*% up, [1-9]\d*% down/);
  await page.fill("#add-loss", "0");
  await page.keyboard.up("KeyA");

  await page.uncheck("#predict");
  await until(page, () => !arena.session.client.predicting);
  const [{ predictedTicks }, { y }] = [await stats(page), await hero(page)];
  await walk(page, "KeyW", y + 1);
  assert.ok((await stats(page)).predictedTicks <= predictedTicks + 1, "only the server has moved it");
});

test("it says why it is refused, reconnects, plays on when the match ends, and says when the server stops", async (t) => {
  const { url, admin, stop } = await play(t, "--team-size", "1");
  const page = await tab(t);
  let socket;
  await page.routeWebSocket("**/v1/websocket", (route) => {
    socket = route;
    route.connectToServer();
  });
  await enter(page, `${url}?transport=websocket`, "a\u202eb");
  await shows(page, "refusal", /Could not join.*control character U\+202E/);
  await page.fill("#nickname", "Ann");
  await page.click("#play");
  await shows(page, "teams", /Ann.*Bot/);

  await page.route("**/v1/join", (route) => route.abort());
  await socket.close({ code: 4000 });
  await shows(page, "waiting", "Reconnecting");
  await page.unroute("**/v1/join");
  await shows(page, "teams", /Ann.*Bot/);

  await page.getByRole("button", { name: "I'm ready" }).click();
  await shows(page, "round", "Round 1");
  const { matches } = await (await admin("matches")).json();
  assert.equal(matches.length, 1, "it has joined the match that the command started");
  await admin(`matches/${matches[0].id}`, "DELETE");
  await shows(page, "scores", /Lobby.*Ann.*Bot/s);

  assert.deepEqual(await stop("SIGINT"), [0, null]);
  await shows(page, "refusal", "The server has stopped");
});
