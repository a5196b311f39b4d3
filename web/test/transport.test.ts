import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer as createHTTP } from "node:http";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, joinOrCreate, newGame, openJoin } from "@troupe-net/client";
import { Line } from "../src/client/emulate.js";
import { Session } from "../src/transport/session.js";
import { answer } from "../src/transport/token.js";
import * as pb from "./built/arena.troupe.js";
import { host } from "./rig/host.js";

const url = await host();
const game = newGame(pb.classes);
const fetchTicket = (player) => joinOrCreate({ url, player })(AbortSignal.timeout(10_000));

/** Runs frames until something is true. */
async function play(client, done) {
  for (const deadline = Date.now() + 20_000; !done(); await sleep(5)) {
    assert.ok(Date.now() < deadline, `still not: ${done}`);
    client.update();
  }
}

async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** Returns a token source whose WebSockets pass through a relay, and how to cut them. */
async function relayed(t, source) {
  const sockets = [];
  const address = await listen(
    t,
    createServer((near) => {
      const far = connect(new URL(url).port, "127.0.0.1");
      sockets.push(...[near, far].map((socket) => socket.on("error", () => {})));
      near.pipe(far).pipe(near);
    }),
  );
  const cut = () => sockets.splice(0).map((socket) => socket.destroy());
  t.after(cut);
  return {
    cut,
    tokenSource: async (signal) => ({ ...(await source(signal)), websocket_url: `ws://${address}/v1/websocket` }),
  };
}

test("the proof is that of the protocol's example, also on a page with no crypto.subtle", async (t) => {
  const token = { sealed: new Uint8Array(0), key: new Uint8Array(32).fill(1) };
  const prove = async () => Buffer.from(await answer(token, new Uint8Array(33).fill(1))).toString("hex");
  const wanted = "164fdd9858e81eeadaf7b22e3f92dd9a3e82522ed2448f898baa91f03cca853a";
  assert.equal(await prove(), wanted);
  t.mock.getter(globalThis, "crypto", () => ({}));
  assert.equal(await prove(), wanted);
});

test("a lost connection comes back by itself as the same player, even with no frames", async (t) => {
  let refusals = 0;
  const source = openJoin({ url });
  const { cut, tokenSource } = await relayed(t, (signal) =>
    refusals-- > 0 ? Promise.reject(new Error("the backend is busy")) : source(signal),
  );
  const client = await Client.dial({ game, tokenSource });
  t.after(() => client.close());
  await play(client, () => client.player.controller);
  const { player } = client;
  refusals = 1;
  cut();
  await play({ update() {} }, () => client.stats().reconnecting);
  assert.deepEqual(client.actors(), [client.gameInstance]);
  await play({ update() {} }, () => client.player.controller);
  assert.deepEqual([client.player, client.stats().reconnecting, client.err], [player, false, undefined]);
});

test("with no token source a lost connection ends the client, and close ends one that is reconnecting", async (t) => {
  const { cut, tokenSource } = await relayed(t, openJoin({ url }));
  const alone = await Client.dial({ game, ticket: await tokenSource(AbortSignal.timeout(10_000)) });
  cut();
  assert.equal((await alone.closed).reason, "disconnected");
  let asked;
  const client = await Client.dial({
    game,
    ticket: await tokenSource(AbortSignal.timeout(10_000)),
    tokenSource: (signal) => new Promise(() => (asked = signal)),
  });
  await play(client, () => client.player.controller);
  cut();
  await play(client, () => asked);
  client.close();
  assert.deepEqual([client.err.reason, asked.aborted], ["left", true]);
});

test("a second connection under one name replaces the first, which does not come back", async () => {
  const tokenSource = joinOrCreate({ url, player: "twice" });
  const first = await Client.dial({ game, tokenSource });
  const second = await Client.dial({ game, tokenSource });
  assert.deepEqual([(await first.closed).reason, second.player.id], ["replaced", first.player.id]);
  second.close();
});

test("added lag shows in the round trip", async (t) => {
  const client = await Client.dial({
    game,
    tokenSource: openJoin({ url }),
    network: { up: { delay: 60 }, down: { delay: 60 } },
  });
  t.after(() => client.close());
  assert.ok(client.stats().roundTrip > 115, `it is ${client.stats().roundTrip}`);
});

test("an emulated rate queues a burst, and drops what would wait over 250 ms", () => {
  const [line, arrivals] = [new Line(), []];
  for (let i = 0; i < 10; i++) line.push(new Uint8Array(100), 0, { rate: 1000, delay: 5 });
  line.pop(Infinity, (_, at) => arrivals.push(at));
  assert.deepEqual(arrivals, [105, 205, 305]);
});

test("an emulated network loses its share of packets, and the seed alone says which", () => {
  const [first, again, other] = [1, 1, 2].map((seed) => {
    const [line, arrived] = [new Line(), []];
    for (let i = 0; i < 1000; i++) line.push(Uint8Array.of(0), i, { loss: 0.3 }, seed);
    line.pop(Infinity, (_, at) => arrived.push(at));
    assert.ok(Math.abs(arrived.length - 700) < 50, `${arrived.length} have arrived`);
    return arrived;
  });
  assert.deepEqual(first, again);
  assert.notDeepEqual(first, other);
});

test("a dial that fails says why", async (t) => {
  const ticket = await fetchTicket("ann");
  (await Client.dial({ game, ticket })).close();
  const damaged = Buffer.from((await fetchTicket("bob")).token, "base64");
  damaged[500] ^= 1;
  const other = await listen(
    t,
    createHTTP((_, response) => response.writeHead(404, { connection: "close" }).end("x".repeat(200_000))),
  );
  for (const [config, error] of [
    [{ ticket }, { reason: "token_reused" }],
    [{ ticket: { ...ticket, token: damaged.toString("base64") } }, { reason: "token_invalid" }],
    [{ ticket: { error: "no" } }, /pass on the host's answer unchanged/],
    [
      { tokenSource: async () => ({ reason: "overloaded", error: "later" }) },
      { reason: "overloaded", detail: "later" },
    ],
    [{ ticket, build: 1.5 }, /build is 1.5; give a whole number/],
    [{ ticket, build: -1n }, /build is -1; give a whole number/],
    [{ ticket, network: { down: { rate: -1 } } }, /network.down.rate is -1/],
    [{ ticket: { token: ticket.token } }, /has no URL for WebSocket or WebTransport/],
    [{ ticket: { ...ticket, websocket_url: `ws://${other}` } }, /allows this page's origin/],
    [{ ticket: { ...ticket, websocket_url: "nonsense" } }, /nonsense cannot be opened/],
    [{ ticket, transport: "webtransport" }, /needs a browser that has it/],
    [{ ticket, transport: "udp" }, /give "webtransport" or "websocket"/],
    [{ ticket, signal: AbortSignal.abort() }, { name: "AbortError" }],
    [{ ticket, game: undefined }, /the result of newGame/],
    [{ ticket, network: { up: { loss: 5 } } }, /network.up.loss is 5; give a chance from 0 to 1/],
    [{ tokenSource: openJoin({ url: `http://${other}` }) }, /status 404 and no ticket/],
    [{ tokenSource: joinOrCreate({ url, player: "ann", game: "chess" }) }, /chess/],
    [{}, /has no ticket/],
  ]) {
    await assert.rejects(Client.dial({ game, ...config }), error);
  }
  assert.throws(() => openJoin(), /write it like http/);
});

test("WebTransport is tried first, and WebSocket once that fails, says nothing or cannot carry a packet", async (t) => {
  const never = new Promise(() => {});
  const refused = () => Promise.reject(new Error("refused"));
  for (const [ready, closed] of [
    [refused, refused],
    [() => never, () => never],
    [async () => {}, () => never],
  ]) {
    const tried = [];
    globalThis.WebTransport = class {
      ready = ready();
      closed = closed();
      datagrams = { maxDatagramSize: 1024 };
      constructor(address, { serverCertificateHashes }) {
        tried.push([address, serverCertificateHashes[0].value.length]);
      }
      close() {}
    };
    t.after(() => delete globalThis.WebTransport);
    const ticket = await fetchTicket("fallback");
    const client = await Client.dial({ game, ticket });
    client.close();
    assert.deepEqual([tried, client.stats().transport], [[[ticket.webtransport_url, 32]], "websocket"]);
  }
});

test("a session times out when not even keep-alives come", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const session = new Session("test", { sealed: new Uint8Array(0), key: new Uint8Array(32), timeout: 10 });
  const ends = [];
  session.attach({ write: () => queueMicrotask(() => session.take(Uint8Array.of(0))), close() {} });
  session.take(new Uint8Array(33).fill(1));
  await session.accepted;
  session.listen({ receive() {}, end: (why) => ends.push(why.reason) });
  const wait = (seconds) => Array.from({ length: seconds }, () => t.mock.timers.tick(1000));
  wait(9);
  session.take(new Uint8Array(0));
  wait(9);
  assert.deepEqual(ends, []);
  wait(5);
  assert.deepEqual(ends, ["timeout"]);
});
