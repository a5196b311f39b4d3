// Plays the clients and the network of a scenario. internal/scenario plays its server.
import assert from "node:assert/strict";
import { newGame, Vec3 } from "@troupe-net/client";
import * as wire from "../../src/pb/wire.troupe.js";
import * as pb from "../built/probe.troupe.js";
import { Link, Match } from "./match.js";

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const capital = (word) => word[0].toUpperCase() + word.slice(1);

/** Reads [CLIENT:]NAME[.PART][.PROP]. */
function parsePath(word) {
  const [, side, name, part, prop] = /^(?:(\w+):)?(\w+)(?:\.part(\d))?(?:\.(\w+))?$/.exec(word);
  return { side, name, part: Number(part ?? 0), prop: prop && camel(prop) };
}

/** One client of a scenario. */
class Side {
  events = [];
  /** The actors that it has spawned itself. */
  refs = {};
  /** The last behaviour of each actor, and the last n of each component that has gone. */
  last = new Map();
  gone = new Map();
  cleared = new Map();

  constructor(script) {
    const side = this;
    const record = (behaviour) => {
      for (const { handler } of behaviour.constructor.schema.calls)
        behaviour[handler] = (_, shot) => this.events.push(shot.label);
      return behaviour;
    };
    class Probe extends pb.ProbeActor {
      beginPlay(ctx) {
        if (ctx.hasAuthority) for (const key of [1, 2]) ctx.addComponent(Part, key);
        side.last.set(ctx.self, this);
        side.events.push(`+${side.nameOf(ctx.self)}`);
      }
      endPlay = (ctx) => side.events.push(`-${side.nameOf(ctx.self)}`);
      changed = (prop) => side.events.push(`${side.nameOf(this.ref)}.${prop}=${side.show(this.state, prop)}`);
      onRepA = () => this.changed("a");
      onRepB = () => this.changed("b");
      onRepBoth = () => this.changed("both");
      onRepRef = () => this.changed("ref");
    }
    class Part extends pb.PartComponent {
      endPlay = (ctx) => side.gone.set(`${ctx.self}.${this.key}`, this.state);
    }
    this.script = script;
    this.game = newGame(
      pb.classes,
      pb.ProbeClass(() => record(new Probe())),
      pb.PartClass(() => record(new Part())),
    );
  }

  ref(name) {
    return this.refs[name] ?? this.script.refs[name] ?? 0;
  }

  nameOf(ref) {
    return (
      Object.entries({ ...this.script.refs, ...this.refs }).find(([, other]) => other === ref)?.[0] ?? this.spawning
    );
  }

  find({ name, part }) {
    const probe = this.client.behaviour(this.ref(name), pb.ProbeActor);
    return part ? probe?.ctx.component(pb.PartComponent, part) : probe;
  }

  show(state, prop) {
    const value = state[prop];
    if (prop === "ref") return this.client.exists(value) ? this.nameOf(value) : "none";
    if (prop === "map") return `{${[...value].sort(([a], [b]) => Number(a - b)).map((entry) => entry.join(":"))}}`;
    return prop === "list" ? `[${value}]` : String(prop === "blob" ? value.length : value);
  }

  spawn({ name }) {
    this.spawning = name;
    this.refs[name] = this.client.spawn(pb.ProbeActor, { at: new Vec3() });
  }

  destroy({ name }) {
    this.client.destroy(this.ref(name));
  }

  set(path, value) {
    this.find(path).state[path.prop] = BigInt(value);
  }

  /** What only the server may do has no method here, so the compiler refuses it. */
  replicate(path) {
    assert.equal(this.find(path).ctx.setReplicates, undefined);
  }

  call(path, label, to, ...words) {
    const flags = Object.fromEntries(words.map((word) => [...word.split("="), true]));
    const order = flags.reliable ? "reliable" : flags.ordered ? "ordered" : "unreliable";
    const queued =
      flags.force_queue || ((to === "multicast" || to === "players") && !flags.reliable && !flags.force_send);
    const method =
      to === "local" ? to : `${to}${flags.any_client ? "Any" : ""}${capital(order)}${queued ? "Queued" : "Immediate"}`;
    const shot = {
      label,
      invalid: flags.invalid,
      ref: this.ref(flags.ref),
      padding: new Uint8Array(Math.max((flags.size ?? 0) - 16, 0)),
    };
    const target = this.find(path) ?? this.last.get(this.ref(path.name));
    for (let i = 0; i < (flags.times ?? 1); i++) target[method](shot);
  }

  async check(word, ...rest) {
    const want = rest.join("");
    if (word === "connected" || word === "closed") return assert.equal(this.link.ended, want);
    const path = parsePath(word);
    const found = this.find(path);
    if (!path.prop) return assert.equal(found ? (want === "present" ? want : found.ctx.role) : "absent", want);
    const state =
      found?.state ??
      (this.find({ name: path.name }) && (this.gone.get(`${this.ref(path.name)}.${path.part}`) ?? { n: 0 }));
    assert.equal(state ? this.show(state, path.prop) : "absent", want);
    if (path.prop === "blob")
      assert.equal(
        Buffer.from(state.blob).toString("base64"),
        await this.script.match.ask("blob", { n: Number(want) }),
      );
  }
}

/** Returns the labels of the calls in a client's packet. */
function labelsOf(data) {
  const calls = wire.Packet.decode(data).before.flatMap(({ items }) =>
    items.filter(({ kind }) => kind === wire.Kind.CALL),
  );
  return calls.map(({ body, pieces }) => (pieces ? "(piece)" : pb.Shot.decode(wire.Call.decode(body).args).label));
}

export class Script {
  /** The server's actors by name. */
  refs = {};
  #sides = new Map();
  #links = new Map();
  #split = false;

  static async start(ask, file, name) {
    return Object.assign(new Script(), { match: await Match.start(ask, { file, name }) });
  }

  /** Returns a client's link, which may get its rules before the client is there. */
  #link(name) {
    if (!this.#links.has(name))
      this.#links.set(name, Object.assign(new Link(), { itemsOf: labelsOf, split: this.#split }));
    return this.#links.get(name);
  }

  /** Runs a line, or has the server run it. */
  async run(number, [verb, ...args]) {
    const { match } = this;
    const onServer = async () => {
      this.refs = await match.ask("line", { n: number });
    };
    const side = this.#sides.get(args[0]?.split(":")[0]);
    switch (verb) {
      case "client":
        await onServer();
        return this.#connect(args[0]);
      case "tick":
        return match.run(Number(args[0] ?? 1));
      case "settle":
        return match.settle();
      case "split":
        this.#split = true;
        for (const link of this.#links.values()) link.split = true;
        return match.ask("split");
      case "lose":
      case "delay":
        return this.#link(args[0])[verb].push(...args.slice(1));
      case "heal":
        for (const link of this.#links.values()) link.heal(args[0] === "reversed");
        return;
      case "clear":
        for (const side of this.#sides.values()) [side.events, side.cleared] = [[], side.client.drops()];
        return onServer();
      case "dropped":
        if (
          [...this.#sides.values()].some(({ client, cleared }) => client.drops().get(args[0]) !== cleared.get(args[0]))
        )
          return;
        return onServer();
      case "expect": {
        const want = args.slice(1).flatMap((word) => Array(Number(word.split("*")[1] ?? 1)).fill(word.split("*")[0]));
        return side ? assert.deepEqual(side.events.splice(0), want) : onServer();
      }
      case "check":
        return side ? side.check(...args.slice(1)) : onServer();
      default:
        return args[0].includes(":") ? side[verb](parsePath(args[0]), ...args.slice(1)) : onServer();
    }
  }

  async #connect(name) {
    const side = new Side(this);
    const link = this.#link(name);
    const ruled = link.lose.length + link.delay.length > 0;
    side.link = link;
    side.client = this.match.add(name, { game: side.game }, link);
    this.#sides.set(name, side);
    // A rule may keep the controller from arriving with what shares its packet.
    await this.match.until(
      `${name} has joined`,
      () => side.client.player.controller || (ruled && side.client.player.id),
    );
    if (!side.client.player.controller) await this.match.run();
  }
}
