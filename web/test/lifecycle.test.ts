import assert from "node:assert/strict";
import { test } from "node:test";
import { newGame, Transform, troupepb, Vec3 } from "@troupe-net/client";
import * as impl from "@troupe-net/client/impl";
import * as pb from "./built/conformance.troupe.js";
import { Match } from "./rig/match.js";
import { lockstep } from "./rig/server.js";
import { visitor, workshop } from "./rig/workshop.js";

const ask = lockstep();

test("travel waits for the game to load, and a slow load does not answer for a later level", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  await spawn("walker");
  const local = client.spawn(pb.DartActor);
  await ask("destroy", { actor: client.placed("north") });
  await match.settle();
  assert.ok(client.isPlacedDestroyed("north") && !client.placed("north"));
  const loads = [];
  ann.loadLevel = (name) => new Promise((done) => loads.push({ name, done }));
  for (const name of ["hall", "yard"]) {
    await ask("travel", { name });
    await match.run(10);
  }
  loads[0].done();
  await match.run(10);
  assert.deepEqual([loads.map(({ name }) => name), client.actors()], [["hall", "yard"], [client.gameInstance]]);
  loads[1].done();
  await match.until("it is in the level", () => client.player.controller);
  await match.converge();
  assert.ok(client.placed("north") && client.gameState && !client.exists(local));
  assert.deepEqual(ann.log, ["gone north", "walker ends travelled"]);
});

test("a load that fails ends the client, and the server hears why", async () => {
  for (const fail of [() => Promise.reject(new Error("no such map")), () => assert.fail("no such map")]) {
    const { match, ann, client, seat } = await workshop(ask);
    ann.loadLevel = fail;
    await ask("travel", { name: "hall" });
    await match.run(10);
    assert.deepEqual(
      [client.err.reason, client.err.detail, await client.closed],
      ["load_failed", "no such map", client.err],
    );
    assert.equal((await ask("drops")).load_failed, 1);
    assert.deepEqual([ann.log, seat.client.actors()], [["instance ends load_failed"], []]);
  }
});

test("a client that reconnects keeps its game instance, and gets its pawn back", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  const { ref } = await spawn("runner", 0);
  await spawn("walker");
  const [player, instance] = [client.player, client.gameInstance];
  client.reconnect(await match.redial("ann"));
  assert.ok(client.stats().reconnecting);
  await match.until("it is back", () => client.player.pawn);
  ann.strides.set(ref, { metres: 5 });
  await match.run(2);
  await match.converge();
  assert.deepEqual([client.player, client.gameInstance, client.stats().reconnecting], [player, instance, false]);
  assert.deepEqual([ann.log, client.read(ref).position.x], [["walker ends disconnected"], 5]);
});

test("a kick brings its text, and every actor hears of it, the game instance last", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  await spawn("walker");
  await ask("kick", { n: Number(client.player.id), name: "<b>bye</b>" });
  await match.run(3);
  assert.deepEqual([client.update().reason, client.err.detail], ["kicked", "<b>bye</b>"]);
  assert.deepEqual(ann.log, ["walker ends kicked", "instance ends kicked"]);
});

test("close sends the calls that wait, also from a callback", async () => {
  const { match, client, spawn } = await workshop(ask);
  const walker = await spawn("walker", 0);
  walker.ctx.afterTicks(1, () => {
    walker.order({ text: "last words" });
    client.close();
  });
  await match.run(5);
  assert.deepEqual([client.err.reason, await ask("heard"), match.logged], ["left", ["last words"], []]);
});

test("a connection that is lost before its welcome still has the match's grace", async (t) => {
  const { match, client } = await workshop(ask, { tokenSource: () => new Promise(() => {}) });
  t.after(() => client.close());
  const link = await match.redial("ann");
  client.reconnect(link);
  link.end("disconnected");
  assert.deepEqual([client.update(), client.stats().reconnecting], [undefined, true]);
});

test("a chain of parents of any length cannot overflow the stack", async () => {
  const { client } = await workshop(ask);
  let last = 0;
  for (let i = 0; i < 10_000; i++) last = client.spawn(pb.DartActor, { attachedTo: last });
  assert.ok(client.read(last));
  assert.deepEqual([client.destroy(last), client.exists(last)], [undefined, false]);
});

test("an actor that is torn off becomes the client's", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  const walker = await spawn("walker", 0);
  await ask("tearOff", { actor: walker.ref });
  await match.converge();
  walker.onEcho = (_, { text }) => ({ text: `${text}!` });
  assert.deepEqual(await walker.echo({ text: "here" }), { text: "here!" });
  assert.equal(client.destroy(walker.ref), undefined);
  assert.deepEqual([ann.log.slice(-2), client.player.pawn], [["walker is authority", "walker ends destroyed"], 0]);
});

test("the client's own actors have timers, parents, components and watchers", async () => {
  const { match, client, spawn } = await workshop(ask);
  const walker = await spawn("walker");
  await ask("move", { actor: walker.ref, at: { x: 5 } });
  await match.converge();
  const dart = client.behaviour(
    client.spawn(pb.DartActor, { at: new Vec3(0, 1), attachedTo: walker.ref }),
    pb.DartActor,
  );
  const { ctx } = dart;
  const [log, start] = [[], client.tick];
  const every = ctx.every(100, () => log.push(`every ${ctx.tick - start}`));
  ctx.afterTicks(7, () => log.push(`cancelled ${ctx.cancel(every)}`));
  ctx.watch(walker.ref, (_, why) => log.push(why));
  ctx.watch(999, (_, why) => log.push(why));
  assert.deepEqual([ctx.position, walker.ctx.children()], [new Vec3(5, 1), [dart.ref]]);
  assert.deepEqual(client.nearby(new Vec3(5, 2), 3), [dart.ref, walker.ref]);
  const lamp = ctx.addComponent(pb.LampComponent, 4, ({ state }) => Object.assign(state, { level: 2 }));
  assert.deepEqual(
    [ctx.component(pb.LampComponent, 4).state.level, ctx.addComponent(pb.LampComponent, 4)],
    [2, undefined],
  );
  assert.deepEqual([ctx.removeComponent(lamp), client.all(pb.LampComponent)], [undefined, []]);
  assert.deepEqual(
    [ctx.setOwner(dart.ref).reason, ctx.attach(walker.ref, dart.ref).reason],
    ["cycle", "not_authority"],
  );
  await match.run(12);
  await ask("destroy", { actor: walker.ref });
  await match.settle();
  assert.deepEqual(log, ["no_actor", "every 3", "every 6", "cancelled true", "destroyed"]);
  assert.deepEqual([ctx.parent, client.display(dart.ref)], [0, new Transform(new Vec3(5, 1))]);
});

test("an exception ends its actor alone, and is logged", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  const [first, second] = [await spawn("walker"), await spawn("walker")];
  first.onSay = () => client.update();
  for (const { ref } of [first, second]) await ask("say", { actor: ref, n: 2 });
  await match.settle();
  assert.deepEqual([client.all(pb.WalkerActor), [...ann.said.values()], ann.log], [[second], [["0", "1"]], []]);
  assert.match(match.logged.join(), /a callback of conformance.Walker threw.*called update of its own client/);
});

/** Returns the class Walker, as another version of the schema has it. */
function otherWalker(fields, spec = {}) {
  const schema = new impl.ClassSchema(new impl.MessageType("conformance.Walker", () => fields), {
    ...pb.WalkerActor.schema.spec,
    ...spec,
  });
  const Walker = Object.assign(class extends impl.Actor {}, { schema });
  return Object.assign(new impl.Class(schema, () => new Walker()), { Walker });
}

test("a client with an older or newer schema plays with what both sides have", async () => {
  const match = await Match.start(ask, { name: "workshop" });
  const other = otherWalker(
    [
      { number: 1, key: "life", type: "int32" },
      { number: 9, key: "mana", type: "int32" },
    ],
    { calls: [] },
  );
  const client = await match.join("ann", { game: newGame(visitor().game.classes, other) });
  const ref = await ask("walker");
  await ask("extra");
  await ask("say", { actor: ref, n: 1 });
  await match.settle();
  assert.deepEqual([client.err, client.behaviour(ref, other.Walker).state], [undefined, { life: 100, mana: 0 }]);
  assert.match(match.logged.join("\n"), /^troupe: conformance.Extra: unknown; give newGame the classes[^\n]*$/);
});

test("a client whose schema contradicts the server's says what differs", async () => {
  const [say] = pb.WalkerActor.schema.calls;
  for (const [other, detail] of [
    [
      otherWalker([{ number: 1, key: "health", type: "float" }]),
      "conformance.Walker.health is int32 on the server and float on the client",
    ],
    [
      otherWalker([], { calls: [{ ...say, reliable: false }] }),
      /Say is reliable MULTICAST on the server and unreliable MULTICAST/,
    ],
    [
      otherWalker([], { input: troupepb.Vec3 }),
      /input.x is double with step 0.5 on the server and double with step 0.01/,
    ],
    [otherWalker([], { predicted: true }), /is an actor on the server and a predicted actor on the client/],
  ]) {
    const match = await Match.start(ask, { name: "workshop" });
    const client = await match.connect("ann", { game: newGame(other) });
    await match.until("it has ended", () => client.err);
    await assert.rejects(Promise.reject(client.err), { reason: "incompatible", detail });
  }
});

test("a slow server slows the client's clock, which recovers with it", async () => {
  const { match, ann, client, spawn } = await workshop(ask);
  const { ref } = await spawn("runner", 0);
  const stride = () => ann.strides.set(ref, { metres: client.tick % 2 ? 1 : -1 });
  await match.run(150, 2, () => {
    match.now += 1000 / 60; // Each of the server's ticks takes the time of two.
    stride();
  });
  assert.ok(client.tick - match.tick < 9, `the client is ${client.tick - match.tick} ticks ahead`);
  await match.run(90, 2, stride);
  const { corrections } = client.stats();
  await match.run(90, 2, stride);
  assert.ok(client.tick - match.tick < 6 && client.stats().corrections === corrections);
});
