// In these tests the server is the test's own, and breaks the protocol.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Client, newGame } from "@troupe-net/client";
import { seeded } from "../src/client/emulate.js";
import { Link } from "../src/link/link.js";
import * as wire from "../src/pb/wire.troupe.js";
import { Reporter } from "../src/report.js";
import * as pb from "./built/conformance.troupe.js";
import { repository } from "./rig/server.js";

const { Kind } = wire;
const game = newGame(pb.classes);
const quiet = { warn() {}, error: (_, thrown) => assert.ifError(thrown) };

/** Writes the codes of a block. An array is raw bits, and a number is a number. */
function stream(...codes) {
  const low = (n, count) => Array.from({ length: count }, (_, i) => Math.floor(n / 2 ** i) % 2);
  const length = (n) => (n ? n.toString(2).length : 0);
  const bits = codes.flatMap((code) => {
    if (Array.isArray(code)) return code;
    const z = length(length(code) + 1) - 1;
    return [...Array(z).fill(0), 1, ...low(length(code) + 1, z), ...low(code, Math.max(length(code) - 1, 0))];
  });
  return Uint8Array.from({ length: Math.ceil(bits.length / 8) }, (_, i) =>
    bits.slice(8 * i, 8 * i + 8).reduce((sum, bit, j) => sum + (bit << j), 0),
  );
}

/** A block of class 0 with no value. */
const block = ({ of = 0, age = 0, gap = 0, serial = 1, list = [0] } = {}) =>
  stream([0, 0, 1], of, age, gap, [0, 0, 0], ...list, serial - 1);
const welcome = (more = {}) => ({
  table: { classes: [{ name: "x.Thing", fields: [{ number: 1, blob: true }] }] },
  tickRate: 30,
  players: [1],
  ...more,
});
const opening = (more = {}) => ({
  kind: Kind.OPEN,
  seq: 1,
  body: wire.Open.encode({ actor: 7, state: block(), ...more }),
});
const on = (channel, ...items) => ({ before: [{ channel, items }] });
const news = (seq, kind, type, fields) => on(0, { seq, kind, body: type.encode(fields) });

function connect() {
  const sent = [];
  const link = new Link(
    { build: 0, report: new Reporter(quiet), schemaOf: () => undefined },
    { send: (data) => sent.push(wire.Packet.decode(data)) },
    0,
  );
  let seq = 0;
  const send = (packet) =>
    link.receive(
      packet instanceof Uint8Array ? packet : wire.Packet.encode({ seq: ++seq, tick: 100 + seq, ...packet }),
      0,
    );
  return { link, sent, send };
}

/** Returns a connection that is in a level, with channel 1 open. */
function playing(terms = {}) {
  const end = connect();
  for (const packet of [
    news(1, Kind.WELCOME, wire.Welcome, welcome(terms)),
    news(2, Kind.ENTER, wire.Enter, { epoch: 1 }),
    on(1, opening()),
  ])
    end.send(packet);
  assert.ifError(end.link.failure);
  return end;
}

const small = { limits: { heldBytes: 1 << 17, stateBytes: 100 } };
const call = { kind: Kind.CALL, body: wire.Call.encode({ args: new Uint8Array(1000) }) };

test("what the protocol forbids ends the connection as a violation", () => {
  const early = [
    on(1, opening()),
    news(1, Kind.ENTER, wire.Enter, { epoch: 1 }),
    ...[
      { table: undefined },
      { tickRate: 0 },
      { tickRate: 241 },
      { players: [] },
      { players: Array(9).fill(1) },
      { limits: { heldBytes: 1 } },
    ]
      .concat([[{ blob: true }, {}], [{ wrap: 2 ** 41 }]].map((fields) => ({ table: { classes: [{ fields }] } })))
      .map((fault) => news(1, Kind.WELCOME, wire.Welcome, welcome(fault))),
  ];
  const late = [
    Uint8Array.of(8),
    { seq: 0 },
    { seq: 1n << 62n },
    { ack: 99 },
    { blocks: new Uint8Array(1100) },
    on(1, { ...call, seq: 2, age: 999 }),
    on(1, { ...call, seq: 2, piece: 2, pieces: 2 }),
    on(1, { ...call, seq: 2, pieces: 999 }),
    on(1, { seq: 2, pieces: 2 }, { seq: 2, piece: 1, pieces: 3 }),
    on(1, { seq: 3, body: new Uint8Array(1025) }),
    on(1, { kind: Kind.CLOSE, order: 1 }),
    on(1, { seq: 1, bulk: true }),
    on(1, { seq: 2, kind: 77 }),
    on(1, { seq: 2, body: Uint8Array.of(0xff) }),
    on(1, { ...opening(), seq: 2 }),
    on(1, { seq: 2, kind: Kind.STATE, body: block({ age: 50 }) }),
    on(1, { seq: 2, kind: Kind.AMEND, body: wire.Amend.encode({ standing: { seat: 1 } }) }),
    on(2, { seq: 1 }),
    on(2, opening()),
    ...[{ actor: 0 }, { key: "é".repeat(65) }, { first: 19 }, { initial: block({ age: 1 }) }].map((fault) =>
      on(2, opening({ state: block({ serial: 2 }), ...fault })),
    ),
    ...[{ of: 1 }, { age: 999 }, { gap: 1 }, { list: [1, 1] }].map((fault) => ({ blocks: block(fault) })),
    { blocks: stream([1], 0) },
    { blocks: Uint8Array.of(...stream([0, 0, 1], 0, 0, 0, [0, 0, 0], 1, 0, 0, [0], 101), ...new Uint8Array(101)) },
    { blocks: Uint8Array.of(...stream([0, 0, 1], 0, 0, 0, [0, 0, 0], 1, 0, 0, [1], 3), 0, 1, 0) },
    news(3, Kind.ENTER, wire.Enter, { epoch: 2 }),
    news(3, Kind.GONE, wire.Gone, { keys: ["k".repeat(129)] }),
    news(3, Kind.WELCOME, wire.Welcome, welcome()),
  ];
  for (const [i, packet] of [...early, ...late].entries()) {
    const { link, send, sent } = i < early.length ? connect() : playing(small);
    send(packet);
    link.sayGoodbye();
    assert.deepEqual(
      sent.map(({ goodbye }) => goodbye.reason),
      Array(6).fill("protocol_violation"),
      `case ${i}`,
    );
  }
});

test("messages that cannot be released are held only up to the limit", () => {
  const { link, send } = playing(small);
  let seq = 3;
  while (!link.failure && seq < 1000) send(on(1, { ...call, seq: seq++ }));
  assert.match(link.failure.message, /HeldBytes/);
  assert.equal(seq - 4, Math.floor((1 << 17) / (call.body.length + 192)));
  const other = playing();
  for (let order = 1; order <= 1030; order++) other.send(on(1, { order, after: 9 }));
  assert.deepEqual([other.link.failure, other.link.report.counts.get("saturated")], [undefined, 6]);
});

test("while the game takes nothing the client asks for a pause, and then stops storing packets", () => {
  const { link, send, sent } = playing(small);
  for (let seq = 2; seq < 1000; seq++) send(on(1, { ...call, seq }));
  link.flush(1);
  assert.ok(sent.at(-1).paused && sent.at(-1).ack < 230 && link.inbox.queue.bytes < 2.1 * (1 << 17));
  assert.ok(link.inbox.events(2).length < 230);
  link.flush(2);
  assert.deepEqual([sent.length, sent.at(-1).paused, link.failure], [2, false, undefined]);
});

test("a block whose baseline is missing leaves its packet unacknowledged", () => {
  const { link, send, sent } = playing();
  for (const age of [1, 50, 2]) send({ blocks: block({ age }) });
  link.flush(1);
  assert.deepEqual([sent[0].ack, sent[0].ackRuns], [6n, [0n, 0n, 3n]]);
});

test("a server that never finishes the handshake, or a level's keys, times out", () => {
  const [silent, stingy] = [connect(), connect()];
  stingy.send(news(1, Kind.WELCOME, wire.Welcome, welcome()));
  stingy.send(news(2, Kind.ENTER, wire.Enter, { epoch: 1, gone: 5 }));
  for (const [{ link }, limit] of [
    [silent, 10_000],
    [stingy, 120_000],
  ]) {
    const reasons = [0, limit, limit + 1].map((now) => link.flush(now) ?? link.failure?.reason);
    assert.deepEqual(reasons, [undefined, undefined, "timeout"]);
  }
});

test("a goodbye's text is cut to its limit", () => {
  const { link, send } = playing();
  send({ goodbye: { reason: "constructor", detail: "é".repeat(500) } });
  assert.equal(link.failure.message, `constructor: ${"é".repeat(300)}`);
});

test("no damage to the golden packets makes the client throw", () => {
  const transcripts = JSON.parse(readFileSync(`${repository}internal/conformance/testdata/packets.json`, "utf8"));
  const outcomes = new Set();
  for (let seed = 0; seed < Number(process.env.FUZZ_RUNS ?? 300); seed++) {
    const random = seeded(seed);
    const pick = (n) => Math.floor(random() * n);
    const packets = transcripts[seed % 2 ? 3 : 0].steps
      .flatMap((step) => step.packets)
      .filter(({ from }) => from === "server");
    let [listener, now] = [undefined, 0];
    const conn = { send() {}, close() {}, listen: (given) => (listener = given) };
    const client = new Client(conn, { game, manual: true, now: () => now, logger: quiet });
    for (const { hex } of packets) {
      const data = wire.Packet.encode({ ...wire.Packet.decode(Buffer.from(hex, "hex")), ack: 0 });
      if (random() < 0.06) data[pick(data.length)] ^= 1 << pick(8);
      listener.receive(data);
      now += 33;
      client.update();
      for (const ref of client.actors()) client.display(ref);
    }
    outcomes.add(client.err?.reason);
  }
  assert.ok(
    outcomes.has("protocol_violation") && outcomes.has("replaced") && outcomes.has(undefined),
    [...outcomes].join(),
  );
});
