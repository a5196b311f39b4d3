// The two transports, on stand-ins for a browser's sockets that keep to the web standards.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { Dialler } from "../src/transport/dial.js";

const token = Buffer.alloc(2048);
token.writeUInt32LE(1, 1089); // It has one address.
const ticket = { token: token.toString("base64"), websocket_url: "ws://host", webtransport_url: "https://host" };
const challenge = new Uint8Array(33).fill(1);

/** Dials through a stand-in, and returns the connection and all that its listener hears. */
async function dial(t, name, standIn, fields = {}) {
  const own = globalThis[name];
  globalThis[name] = standIn;
  t.after(() => Object.assign(globalThis, { [name]: own }));
  const conn = await new Dialler({ transport: name.toLowerCase() }).dial({ ...ticket, ...fields }, undefined);
  const heard = [];
  t.after(() => conn.close());
  conn.listen({ receive: (packet) => heard.push([...packet]), end: ({ reason }) => heard.push(reason) });
  return { conn, heard };
}

/** Returns a class for WebTransport that accepts any token, and the peer at its far end. */
function webTransport(attributes) {
  const peer = { sent: [], closes: 0 };
  let stream;
  const opened = {
    readable: new ReadableStream({ start: (c) => (stream = c) }),
    writable: new WritableStream({ write: () => stream.enqueue(Uint8Array.of(0, 1, 0)) }),
  };
  stream.enqueue(Uint8Array.of(0, 33, ...challenge));
  const writable = new WritableStream({ write: (packet) => void peer.sent.push(packet[0]) });
  const readable = new ReadableStream({ start: (c) => (peer.down = c) });
  // Sealed, so that a write to an attribute which this browser lacks throws.
  peer.datagrams = Object.seal({ maxDatagramSize: 1100, readable, ...attributes(writable) });
  class StandIn {
    ready = Promise.resolve();
    closed = new Promise((_, reject) => (peer.fail = reject));
    datagrams = peer.datagrams;
    incomingBidirectionalStreams = new ReadableStream({ start: (c) => c.enqueue(opened) });
    constructor(_url, options) {
      peer.options = options;
    }
    close() {
      peer.closes++;
    }
  }
  return { StandIn, peer };
}

const older = (writable) => ({ writable, incomingHighWaterMark: 1, outgoingHighWaterMark: 1 });
const standard = (writable) => ({
  createWritable: () => writable,
  incomingMaxBufferedDatagrams: 1,
  outgoingMaxBufferedDatagrams: 1,
});

test("WebTransport widens both queues under their old or new names, and ends once when its session fails", async (t) => {
  for (const attributes of [older, standard]) {
    const { StandIn, peer } = webTransport(attributes);
    const { conn, heard } = await dial(t, "WebTransport", StandIn);
    const queues = Object.entries(peer.datagrams).flatMap(([name, size]) => (/^(in|out)/.test(name) ? [size] : []));
    assert.deepEqual([queues, peer.options], [[512, 512], { requireUnreliable: true }]);
    conn.send(Uint8Array.of(7));
    peer.down.enqueue(Uint8Array.of(8));
    await turn();
    peer.fail(new Error("lost"));
    peer.down.error(new Error("lost"));
    await turn();
    assert.deepEqual([peer.sent, heard], [[7], [[8], "disconnected"]]);
  }
});

test("WebTransport bounds what waits to be sent, and stays open for its last datagrams", async (t) => {
  const { StandIn, peer } = webTransport(standard);
  const { conn } = await dial(t, "WebTransport", StandIn);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  for (let i = 0; i < 600; i++) conn.send(Uint8Array.of(1));
  conn.close();
  await turn();
  assert.deepEqual([peer.sent.length, peer.closes], [512, 0]);
  t.mock.timers.tick(250);
  assert.equal(peer.closes, 1);
});

test("a WebTransport that cannot serve says why", async (t) => {
  const { StandIn } = webTransport((writable) => ({ ...standard(writable), maxDatagramSize: 1099 }));
  await assert.rejects(dial(t, "WebTransport", StandIn), /sends 1099 bytes at once.*use WebSocket/);
  await assert.rejects(dial(t, "WebTransport", StandIn, { certificate_hashes: ["?"] }), /opened: Invalid character/);
  class Unsupported {
    constructor() {
      throw new DOMException("no hashes here", "NotSupportedError");
    }
  }
  await assert.rejects(dial(t, "WebTransport", Unsupported), /cannot be opened: no hashes here/);
});

test("WebSocket drops packets while over 64 KiB wait, and closes with a code that a script may send", async (t) => {
  let socket;
  class StandIn {
    OPEN = 1;
    readyState = 1;
    bufferedAmount = 0;
    did = [];
    constructor() {
      socket = this;
      setImmediate(() => this.onmessage({ data: challenge.buffer }));
    }
    send(data) {
      if (data.length > 1) setImmediate(() => this.onmessage({ data: new ArrayBuffer(1) }));
      else this.did.push(data[0]);
    }
    close(code) {
      this.did.push(code);
    }
  }
  const { conn, heard } = await dial(t, "WebSocket", StandIn);
  for (const [i, waiting] of [65_536, 65_537, 0].entries()) {
    socket.bufferedAmount = waiting;
    conn.send(Uint8Array.of(i));
  }
  socket.onmessage({ data: "text" });
  socket.onclose();
  assert.deepEqual([socket.did, heard], [[0, 2, 1000], ["disconnected"]]);
});
