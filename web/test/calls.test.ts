import assert from "node:assert/strict";
import { test } from "node:test";
import { Actor } from "@troupe-net/client/impl";
import * as pb from "./built/conformance.troupe.js";
import { lockstep } from "./rig/server.js";
import { workshop } from "./rig/workshop.js";

const ask = lockstep();
const lagging = { network: { up: { delay: 70 }, down: { delay: 70 } } };

test("a call with a reply gets exactly one answer", async () => {
  const { match, spawn, client } = await workshop(ask);
  const [walker, other] = [await spawn("walker", 0), await spawn("walker")];
  const answers = [];
  const note = (answer) => answers.push(answer.reason ?? answer.text);
  const promises = [walker.echo({ text: "ping" }), walker.echo({}), other.echo({ text: "not mine" })];
  walker.echo({ text: "pong" }, note);
  walker.echo({ text: "hush" }, note);
  await match.run(5);
  assert.deepEqual(await promises[0], { text: "ping" });
  await assert.rejects(promises[1], { reason: "refused", detail: "say something", subject: "conformance.Walker.Echo" });
  await assert.rejects(promises[2], { reason: "not_owner" });
  assert.deepEqual(answers, ["pong"]);
  await match.run(30 * 31);
  assert.deepEqual(answers, ["pong", "timeout"]);
  await ask("destroy", { actor: walker.ref });
  walker.echo({ text: "late" }, note);
  await match.run(5);
  walker.echo({ text: "later" }, note);
  (await spawn("walker", 0)).echo({ text: "last" }, note);
  client.close();
  assert.deepEqual(answers.slice(2), ["no_actor", "no_actor", "disconnected"]);
});

test("what cannot be sent is refused with its reason, and logged once", async () => {
  const { match, spawn, client } = await workshop(ask);
  const [walker, other] = [await spawn("walker", 0), await spawn("walker")];
  const refusals = [
    [walker.wave({ text: "x".repeat(1024) }), "too_large"],
    [walker.order({ text: "x".repeat(65_536) }), "too_large"],
    [walker.sendInput({ x: Number.NaN }), "bad_value"],
    [walker.sendInput({ x: Infinity }), "bad_value"],
    [walker.order("go"), "bad_value"],
    [other.sendInput({ x: 1 }), "not_owner"],
    [client.destroy(walker.ref), "not_authority"],
    [walker.wave({ text: "x".repeat(1021) }), undefined],
  ];
  assert.deepEqual(
    refusals.map(([error]) => error?.reason),
    refusals.map(([, reason]) => reason),
  );
  assert.equal(client.drops().get("bad_value"), 3);
  assert.equal(match.logged.length, 6);
  assert.match(match.logged[0], /Walker.Wave: too_large: it has 1027 bytes, and the limit is 1024; send less/);
  await match.converge();
});

test("dropUnreliable drops those calls alone", async () => {
  const { match, spawn, client } = await workshop(ask, { dropUnreliable: true });
  const walker = await spawn("walker", 0);
  walker.wave({});
  walker.order({ text: "kept" });
  await match.settle();
  assert.deepEqual([client.drops().get("emulated"), await ask("heard")], [1, ["kept"]]);
});

test("input for a pawn that is not predicted is snapped, and repeated until it arrives", async () => {
  const { match, spawn, client, seat } = await workshop(ask);
  const walker = await spawn("walker", 0);
  const loseSome = () => seat.link.loseEvery(9, "up", match.tick);
  await match.run(200, 1, loseSome); // The clock learns of the loss.
  const ticks = new Set();
  await match.run(60, 1, () => {
    loseSome();
    ticks.add(client.tick);
    walker.sendInput({ x: 0.6 });
  });
  seat.link.heal();
  await match.run(10);
  await match.converge();
  assert.equal(walker.ctx.position.x, 0.5 * ticks.size);
});

test("the calls and the spawn of a step happen once, on each side", async () => {
  const { match, ann, spawn, client } = await workshop(ask, lagging);
  const runner = await spawn("runner", 0);
  const darts = () => client.all(pb.DartActor).filter(({ ctx }) => !ctx.key);
  ann.strides.set(runner.ref, { metres: 2, throw: true });
  await match.until("the step has run", () => runner.state.darts === 1);
  assert.deepEqual(
    [ann.log, darts().map(({ ctx }) => [ctx.position.x, ctx.owner])],
    [["grunt hup"], [[2, runner.ref]]],
  );
  await ask("move", { actor: runner.ref, at: { x: 10 } }); // The step runs again.
  await match.converge();
  assert.deepEqual(ann.log, ["grunt hup", "corrected (x)", "stand-in confirmed"]);
  assert.deepEqual([await ask("heard"), darts().map(({ ctx }) => ctx.position.x)], [["high"], [12]]);
});

test("a spawn that the server does not make is taken back", async () => {
  const { match, ann, spawn, client } = await workshop(ask, lagging);
  const runner = await spawn("runner", 0);
  await ask("disarm", { actor: runner.ref });
  ann.strides.set(runner.ref, { throw: true });
  await match.run(2);
  await match.converge();
  assert.deepEqual(ann.log, ["grunt hup", "corrected darts", "stand-in mispredicted"]);
  assert.equal(client.all(pb.DartActor).length, 1);
});

test("input that never arrives is corrected, although the server's pawn does not change", async () => {
  const { match, ann, spawn, seat } = await workshop(ask);
  const runner = await spawn("runner", 0);
  seat.link.lose.push("up");
  ann.strides.set(runner.ref, { metres: 4 });
  await match.run(15);
  assert.equal(runner.ctx.position.x, 4);
  seat.link.heal();
  await match.converge();
  assert.equal(runner.ctx.position.x, 0);
});

test("a write to a predicted property from outside a step is undone", async () => {
  const { match, spawn } = await workshop(ask);
  const runner = await spawn("runner", 0);
  runner.state.darts = 99;
  await match.run(3);
  await match.converge();
  assert.equal(runner.state.darts, 2);
});

test("each player of a split screen steers its own pawn, and calls under its own name", async () => {
  const { match, ann, spawn, client } = await workshop(ask, lagging, ["bob"]);
  const runners = [await spawn("runner", 0), await spawn("runner", 1)];
  assert.deepEqual(
    client.players.map(({ pawn }) => pawn),
    runners.map(({ ref }) => ref),
  );
  for (const [i, runner] of runners.entries()) {
    assert.equal(runner.ctx.owningPlayer.id, client.players[i].id);
    ann.strides.set(runner.ref, { metres: i + 1 });
    runner.cheer({ text: "go" });
  }
  await match.run(2);
  await match.converge();
  assert.deepEqual((await ask("heard")).sort(), ["ann: go", "bob: go"]);
  assert.deepEqual([runners.map(({ ctx }) => ctx.position.x), ann.log], [[1, 2], []]);
  await ask("kick", { n: Number(client.player.id) });
  await match.settle();
  assert.deepEqual([client.err, client.player], [undefined, client.players[1]]);
});

test("an answer or a local call whose actor has ended is counted", async () => {
  const { match, spawn, client } = await workshop(ask);
  const [walker, own] = [await spawn("walker", 0), client.behaviour(client.spawn(pb.WalkerActor), pb.WalkerActor)];
  own.ctx.afterTicks(1, (ctx) => {
    walker.echo({ text: "ping" }, () => assert.fail("the asker has ended"));
    ctx.destroy(ctx.self);
  });
  await match.run(8);
  assert.equal(client.drops().get("no_actor"), 1);
  const target = client.behaviour(client.spawn(pb.WalkerActor), pb.WalkerActor);
  walker.ctx.afterTicks(1, (ctx) => {
    ctx.destroy(target.ref);
    target.say({ text: "too late" });
  });
  await match.run(3);
  assert.deepEqual([client.drops().get("no_actor"), match.logged], [2, []]);
});

test("local calls that flood the mail are refused as mailbox_full", async () => {
  const { match, client } = await workshop(ask);
  const own = client.behaviour(client.spawn(pb.WalkerActor), pb.WalkerActor);
  let heard = 0;
  own.onSay = () => heard++;
  client.behaviour(client.gameInstance, Actor).ctx.afterTicks(1, () => {
    for (let i = 0; i < 65_540; i++) own.say({});
  });
  await match.run(3);
  assert.deepEqual([heard, client.drops().get("mailbox_full"), match.logged.length], [65_536, 4, 1]);
});
