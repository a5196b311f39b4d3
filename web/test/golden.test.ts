import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { newGame } from "@troupe-net/client";
import { Class } from "@troupe-net/client/impl";
import { Cast } from "../src/client/cast.js";
import { Stage } from "../src/client/stage.js";
import { Link } from "../src/link/link.js";
import * as wire from "../src/pb/wire.troupe.js";
import { Reporter } from "../src/report.js";
import { unset } from "../src/schema/message.js";
import * as pb from "./built/conformance.troupe.js";
import { repository } from "./rig/server.js";

const transcripts = JSON.parse(readFileSync(`${repository}internal/conformance/testdata/packets.json`, "utf8"));

/** Writes a value of the game's as the golden file does. */
function show(field, value) {
  const name = field.name ?? field.key;
  const element = (v, type = field.type) => {
    if (type === "string") return JSON.stringify(v);
    if (type === "bytes") return `"${[...v].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}"`;
    return typeof v === "object" ? message(type, v) : String(v).replace("Infinity", "Inf");
  };
  if (field.mapKey)
    return [...value].map(([k, v]) => `${name}:{key:${element(k, field.mapKey)} value:${element(v)}}`).join(" ");
  if (field.list) return value.map((v) => `${name}:${element(v)}`).join(" ");
  return `${name}:${value === undefined ? "unset" : element(value)}`;
}

function message(type, value) {
  return `{${type.fields.flatMap((field) => (value[field.key] === unset(field) ? [] : show(field, value[field.key]))).join(" ")}}`;
}

/** Runs the server's packets through the client's own code, and writes down what its game finds. */
class Reading {
  lines = [];
  #shown = new WeakMap();
  #parts = new Set();

  constructor() {
    const classes = pb.classes.map((of) => new Class(of.schema, () => this.#listen(of.schema, of.construct())));
    const game = newGame(classes);
    this.stage = new Stage(game, new Reporter({ warn: assert.fail, error: (_, thrown) => assert.ifError(thrown) }));
    this.link = new Link(
      { build: 0, report: this.stage.report, schemaOf: (name) => game.get(name)?.schema },
      { send() {} },
      0,
    );
    this.link.packer.seq = Infinity; // The packets acknowledge those of the client that was recorded.
    this.stage.link = this.link;
    this.cast = new Cast(this.stage);
  }

  #listen(schema, behaviour) {
    for (const { name, handler, args } of schema.calls) {
      behaviour[handler] = (ctx, value) => {
        const part = this.stage.actors
          .get(ctx.self)
          .parts()
          .find((part) => part.behaviour === behaviour);
        const stepped = this.event.call.stepped ? " from its step" : "";
        this.lines.push(`${nameOf(part)} runs ${name}${message(args, value)} of tick ${this.event.tick}${stepped}`);
      };
    }
    return behaviour;
  }

  /** table stands in for one that the recorded client's fingerprint has spared. */
  take(data, table) {
    const { link } = this;
    const [welcomed, ended] = [link.classes, link.failure];
    const packet = link.packer.counters.parse(data);
    for (const item of packet.before.filter(({ kind, pieces }) => kind === wire.Kind.WELCOME && !pieces)) {
      item.body = wire.Welcome.encode({ ...wire.Welcome.decode(item.body), table });
    }
    if (!ended) link.take(packet, 0);
    if (link.failure !== ended)
      this.lines.push(`the server says goodbye as ${link.failure.reason}: ${link.failure.detail}`);
    if (link.classes !== welcomed) {
      const { leadMs, graceMs, actors } = link.limits;
      this.lines.push(
        `welcome to players [${link.players.join(" ")}] at ${link.tickRate} Hz with a lead of ${leadMs} ms, a grace of ${graceMs} ms and up to ${actors} actors`,
      );
    }
    for (this.event of link.inbox.events(0)) this.#handle(this.event);
  }

  #handle(event) {
    const { kind, channel, level, gone, reply, origin } = event;
    const before = this.stage.actors.get(channel?.actor);
    this.cast.take(event);
    const actor = this.stage.actors.get(channel?.actor);
    const keys = JSON.stringify(gone);
    if (level)
      this.lines.push(
        `the client enters level ${level.epoch} "${this.stage.level.name}"${gone.length ? ` without ${keys}` : ""}${level.load ? ", and is to load it" : ""}`,
      );
    else if (gone) this.lines.push(`${keys} are gone`);
    if (reply)
      this.lines.push(
        reply.reason
          ? `Echo fails as ${reply.reason}: ${reply.detail}`
          : `Echo returns ${message(pb.Text, pb.Text.decode(reply.result))}`,
      );
    if (kind === "close")
      this.lines.push(`${nameOf(before.root)} closes as ${Object.keys(wire.Close_Cause)[event.cause]}`);
    if (!actor?.replica) return;
    if (kind === "open" && actor.key) this.lines.push(`${nameOf(actor.root)} was placed as "${actor.key}"`);
    if (origin)
      this.lines.push(
        `${nameOf(actor.root)} is spawn ${origin.number} of pawn ${origin.pawn}, from tick ${origin.tick}`,
      );
    for (const part of actor.parts()) this.#compare(part);
    for (const part of this.#parts) {
      if (part.removed && this.#parts.delete(part)) this.lines.push(`${nameOf(part)} is removed`);
    }
  }

  #compare(part) {
    const { context: ctx, movement, replica } = part.instance;
    const { position: p, rotation: r } = ctx.offset;
    const builtins = [
      p.x,
      p.y,
      p.z,
      r.yaw,
      r.pitch,
      r.roll,
      ...Object.values(ctx.velocity),
      ctx.teleports,
      ctx.parent,
      movement.numbers[11],
    ];
    const { owner, owned, seat, autonomous } = replica.standing;
    const standing = `stands as owner ${owner}${owned ? ", owned" : ""}${seat ? ` by player ${this.link.players[seat]}` : ""}${autonomous ? ", autonomous" : ""}`;
    const texts = (valueAt) => part.schema.fields.map((field) => `has ${show(field, valueAt(field))}`);
    const now = [...texts((f) => (f.number < 0 ? builtins[f.index] : part.state[f.key])), part.id ? "" : standing];
    const was = this.#shown.get(part) ?? [
      ...texts((f) => (f.number < 0 ? 0 : unset(f))),
      part.id ? "" : "stands as owner 0",
    ];
    // The file starts each field at zero, where the game finds its default for as long as it is hidden.
    const hidden = (i) =>
      part.schema.fields[i]?.initial &&
      !part.known.class.fields.some((f, j) => f.local?.index === i && part.known.mask[j]);
    if (!this.#parts.has(part)) this.lines.push(`${nameOf(part)} arrives`);
    this.#parts.add(part);
    this.#shown.set(
      part,
      now.map((text, i) => (hidden(i) ? was[i] : text)),
    );
    this.lines.push(...now.filter((text, i) => text !== was[i] && !hidden(i)).map((text) => `${nameOf(part)} ${text}`));
  }
}

function nameOf({ instance, schema, id, key }) {
  return `${instance.schema.name} ${instance.id}${id ? ` ${schema.name} ${key}` : ""}`;
}

/** Gives each value a line of its own. */
function separate(line) {
  const [, subject, values] = /^(.*?) has (\(?\w+\)?:.*)$/s.exec(line) ?? [];
  return (
    values?.match(/[\w()]+:("[^"]*"|\{[^}]*\}|\S+)/g).map((value) => `${subject} has ${value}`) ?? [
      line.replace(/, and a table$/, ""),
    ]
  );
}

/** An amendment that a block has overtaken sets its component twice, and the game sees only the second value. */
function unseen(line, i, lines) {
  const [subject, field] = [line.split(" has ")[0], `${line.split(":")[0]}:`];
  return (
    subject.includes("Lamp") &&
    lines.includes(`${subject} arrives`) &&
    lines.slice(i + 1).some((other) => other.startsWith(field))
  );
}

const fromClient = /^hello|^ready$|^the client (has loaded|says)| seen from | is checked /;

test("the client finds the meanings of the golden packets", async (t) => {
  let table;
  for (const { connection, steps } of transcripts) {
    await t.test(connection, () => {
      const reading = new Reading();
      const pieces = [];
      for (const { step, means, packets } of steps) {
        for (const { hex } of packets.filter(({ from, fate }) => from === "server" && fate !== "lost")) {
          const data = new Uint8Array(Buffer.from(hex, "hex"));
          for (const item of wire.Packet.decode(data).before.flatMap(({ items }) => items)) {
            if (item.kind === wire.Kind.WELCOME && item.pieces) pieces[item.piece] = item.body;
          }
          reading.take(data, table);
        }
        const want = (means ?? [])
          .filter((line) => !fromClient.test(line))
          .flatMap(separate)
          .filter((...at) => !unseen(...at));
        const got = reading.lines.splice(0).flatMap(separate);
        // The file lists the values of one message in the table's order, and the game has no order among them.
        assert.deepEqual(got.toSorted(), want.toSorted(), step);
        const ordered = (lines) =>
          lines.filter((line) => / (runs|closes|arrives|enters|returns|fails)\b| has health/.test(line));
        assert.deepEqual(ordered(got), ordered(want), step);
      }
      if (pieces.length) table = wire.Welcome.decode(Buffer.concat(pieces)).table;
    });
  }
});
