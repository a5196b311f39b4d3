import assert from "node:assert/strict";
import { Client, TroupeError } from "@troupe-net/client";
import { Actor, bound } from "../../src/actors/behaviour.js";

const period = 1000 / 30;
const base64 = (data) => Buffer.from(data).toString("base64");

/** A client's connection to the lock-step server. A filter is given "up" or "down", and then the packet's items. */
export class Link {
  transport = "lockstep";
  split = false;
  up = [];
  lose = [];
  delay = [];
  held = [];
  /** Why the server has ended the connection. */
  ended = "";
  itemsOf = (_packet) => [];
  #listener;
  #heard = { up: 0, down: 0 };

  listen(listener) {
    this.#listener = listener;
  }

  close() {
    this.#listener = undefined;
  }

  send(data) {
    assert.ok(data.length <= 1100, `a packet has ${data.length} bytes`);
    this.carry({ data, items: ["up", ...this.itemsOf(data)] });
  }

  carry(packet) {
    if (packet.items.some((item) => this.lose.includes(item))) return;
    if (packet.items.some((item) => this.delay.includes(item))) this.held.push(packet);
    else if (packet.items[0] === "up") this.up.push(base64(packet.data));
    else this.#listener?.receive(packet.data);
  }

  /** Loses one direction in every nth tick, so never twice in a row. */
  loseEvery(n, way, tick) {
    this.lose = tick % n === 0 ? [way] : [];
  }

  heal(reversed = false) {
    [this.lose, this.delay] = [[], []];
    for (const packet of reversed ? this.held.splice(0).reverse() : this.held.splice(0)) this.carry(packet);
  }

  end(reason) {
    this.#listener?.end(new TroupeError(reason));
  }

  /** Counts a tick, and reports whether one direction has just been silent for as long as a transport waits. */
  timesOut(way) {
    this.#heard[way] = [...this.lose, ...this.delay].includes(way) ? this.#heard[way] + 1 : 0;
    return this.#heard[way] === 301;
  }
}

/** A match of the Go server and some clients of this package, in virtual time. */
export class Match {
  now = 0;
  tick = 0;
  /** By name. Each has a client and its link, and is left without updates while it is stalled. */
  seats = new Map();
  /** What the clients have logged. */
  logged = [];
  #settled = false;

  constructor(ask) {
    this.ask = ask;
  }

  static async start(ask, fields) {
    await ask("start", fields);
    return new Match(ask);
  }

  /** Adds a client, for a connection that the server has. */
  add(name, config, link = new Link()) {
    const logger = {
      warn: (text) => this.logged.push(text),
      error: (text, thrown) => this.logged.push(`${text} ${thrown?.stack}`),
    };
    const client = new Client(link, { manual: true, now: () => this.now, logger, ...config });
    this.seats.set(name, { client, link, stalled: false });
    return client;
  }

  async connect(name, config, guests = []) {
    await this.ask("connect", { name, guests });
    return this.add(name, config);
  }

  async join(name, config, guests = []) {
    const client = await this.connect(name, config, guests);
    await this.until(`${name} has joined`, () => client.player.controller || client.err);
    assert.ifError(client.err);
    return client;
  }

  /** Returns a new connection for a client that has one. */
  async redial(name) {
    await this.ask("connect", { name });
    this.seats.get(name).link = new Link();
    return this.seats.get(name).link;
  }

  /** Lets some ticks pass. In each the server runs, and then every client, in one frame or several. */
  async run(ticks = 1, frames = 1, eachFrame = () => {}) {
    for (let i = 0; i < ticks; i++) {
      const up = Object.fromEntries(
        [...this.seats].filter(([, { link }]) => link.up.length).map(([name, { link }]) => [name, link.up.splice(0)]),
      );
      const news = await this.ask("tick", { up });
      [this.tick, this.#settled] = [news.tick, news.settled];
      for (let frame = 0; frame < frames; frame++) {
        this.now += period / frames;
        for (const [name, seat] of this.seats) {
          if (frame === 0) await this.#deliver(name, seat.link, news.links[name]);
          if (!seat.stalled) seat.client.update();
        }
        eachFrame();
      }
    }
  }

  async #deliver(name, link, { down, goodbye, closed }) {
    for (const { data, items } of down ?? [])
      link.carry({ data: new Uint8Array(Buffer.from(data, "base64")), items: ["down", ...(items ?? [])] });
    if (this.tick % 30 === 0) link.carry({ data: new Uint8Array(0), items: ["down"] }); // A keep-alive.
    link.ended ||= goodbye;
    if (link.timesOut("up")) {
      link.ended ||= "timeout";
      await this.ask("timeout", { name });
    }
    if (link.timesOut("down")) link.end("timeout");
    if (closed && ![...link.lose, ...link.delay].includes("down")) link.end("disconnected");
  }

  /** Runs at least one tick, and on until something is true. It fails after a virtual minute. */
  async until(what, done) {
    for (let i = 0; i < 1800; i++) {
      await this.run();
      if (done()) return;
    }
    assert.fail(`a minute has passed, and still not: ${what}`);
  }

  settle() {
    const quiet = ({ client, link }) =>
      client.err ||
      (client.stats().settled && !link.up.some((data) => link.itemsOf(Buffer.from(data, "base64")).length));
    return this.until("the match is settled", () => this.#settled && [...this.seats.values()].every(quiet));
  }

  /** Settles, and fails unless each client's game then holds what the server does for it. */
  async converge() {
    await this.settle();
    for (const [name, { client }] of this.seats) {
      assert.ifError(client.err);
      assert.deepEqual(await this.ask("differences", { name, copies: copiesOf(client) }), [], name);
    }
  }
}

/** Encodes what a client's game finds in its copies. */
export function copiesOf(client) {
  const copies = client.all(Actor).map((behaviour) => behaviour[bound].instance);
  return copies
    .filter(({ replica }) => replica)
    .map((actor) => ({ id: actor.id, standing: actor.replica.standing, parts: actor.parts().map(encodePart) }));
}

function encodePart(part) {
  const [nums, blobs] = [{}, {}];
  for (const field of part.schema.fields) {
    if (field.blob) blobs[field.number] = base64(part.capture(field));
    else nums[field.number] = String(part.capture(field));
  }
  return { class: part.schema.name, id: part.id, key: part.key, nums, blobs };
}
