import assert from "node:assert/strict";
import { test } from "node:test";
import * as pb from "../arena/pb/arena.troupe.js";
import { arenaGame } from "./rig/arena.js";
import { Match } from "./rig/match.js";
import { lockstep } from "./rig/server.js";

const ask = lockstep();
const lag = (delay, loss = 0) => ({ up: { delay, loss }, down: { delay, loss }, seed: 1 });

/** Starts a round in which each of some players has a hero, and steers it by setting input. */
async function round(names, network = lag(50), teamSize = 0) {
  const match = await Match.start(ask, { name: "arena", n: teamSize });
  const players = [];
  for (const name of names) {
    const player = { input: {}, events: [] };
    const game = arenaGame(
      () => player.input,
      (event) => player.events.push(event),
    );
    player.client = await match.connect(name, { game, network, smoothing: 0 }); // As in Go, that is the default.
    players.push(player);
  }
  const playing = ({ client }) =>
    client.player.pawn && client.all(pb.ScoreboardActor)[0]?.state.standing?.phase === pb.Phase.PLAYING;
  await match.until("the round has begun", () => players.every(playing));
  await match.run(30);
  return [match, ...players];
}

test("a hero moves in the tick of its input, and along walls, with no correction", async () => {
  const [match, ann] = await round(["ann"]);
  const { client } = ann;
  const start = client.read(client.player.pawn).position;
  ann.input = { y: 1 };
  await match.run(2);
  assert.ok(client.read(client.player.pawn).position.y > start.y);
  assert.equal((await ask("position", { actor: client.player.pawn })).Y, start.y, "the server has yet to hear");
  for (let i = 0; i < 20; i++) {
    ann.input = { x: -Math.abs(Math.cos(i)), y: Math.sin(i / 3), yaw: 37.3 * i, shoot: i % 2 === 0 };
    await match.run(15, 2);
  }
  ann.input = {};
  await match.converge();
  assert.deepEqual(
    ann.events.filter((event) => event.correction),
    [],
  );
  const hero = client.behaviour(client.player.pawn, pb.HeroActor);
  assert.equal(ann.events.filter((event) => event.tracer).length, 20 - hero.state.bullets, "each shot is shown once");
  assert.ok(client.stats().predictedTicks > 290 && hero.state.bullets < 5);
  assert.ok(Math.abs(client.stats().roundTrip - 100) < 40, `the round trip is ${client.stats().roundTrip}`);
  assert.deepEqual(match.logged, []);
});

test("a rocket flies at once, and the server's takes over where the stand-in is shown", async () => {
  const [match, ann] = await round(["ann"]);
  const { client } = ann;
  ann.input = { launch: true, yaw: 90 };
  await match.run(2);
  ann.input = {};
  assert.deepEqual(
    client.all(pb.RocketActor).map(({ ctx }) => ctx.isStandIn),
    [true],
  );
  const shown = [];
  await match.run(12, 2, () =>
    shown.push(...client.all(pb.RocketActor).map(({ ref }) => client.display(ref).position.y)),
  );
  assert.equal(shown.length, 24, "there is one rocket in each frame");
  for (let i = 1; i < shown.length; i++)
    assert.ok(shown[i] >= shown[i - 1] && shown[i] - shown[i - 1] < 0.5, `it jumps: ${shown}`);
  assert.deepEqual(ann.events, [{ standIn: "confirmed" }]);
  assert.equal(client.all(pb.RocketActor)[0].state.player, client.player.id);
});

test("another player is drawn at an even speed, although packets are lost", async () => {
  const [match, ann, bob] = await round(["ann", "bob"]);
  const hero = ann.client.player.pawn;
  await ask("teleport", {
    actor: hero,
    at: bob.client.read(bob.client.player.pawn).position.add({ x: -2, y: -8, z: 0 }),
  });
  bob.client.network = { down: { delay: 50, jitter: 10 } };
  const loseSome = () => match.seats.get("bob").link.loseEvery(9, "down", match.tick);
  await match.run(20, 1, loseSome);
  ann.input = { y: 1 };
  await match.run(20, 2, loseSome);
  const shown = [];
  await match.run(25, 2, () => {
    loseSome();
    shown.push(bob.client.display(hero).position.y);
  });
  for (let i = 1; i < shown.length; i++)
    assert.ok(Math.abs(shown[i] - shown[i - 1] - 8 / 60) < 0.03, `frame ${i} of ${shown}`);
  assert.ok(shown.at(-1) < bob.client.read(hero).position.y, "it is shown behind its newest state");
  assert.ok(bob.client.stats().lossDown > 0.02);
  const seen = bob.client.asSeen(() => bob.client.read(hero).position.y);
  assert.ok(Math.abs(seen - shown.at(-1)) < 0.04, "asSeen finds it where it is drawn");
});

test("a correction is smoothed, and a teleport is not", async () => {
  const [match, { client, events }] = await round(["ann"]);
  const { pawn } = client.player;
  for (const [op, most] of [
    ["move", 0.3],
    ["teleport", 2],
  ]) {
    const from = client.read(pawn).position;
    const shown = [from.y];
    await ask(op, { actor: pawn, at: from.add({ x: 0, y: 2, z: 0 }) });
    await match.run(20, 2, () => shown.push(client.display(pawn).position.y));
    const longest = Math.max(...shown.slice(1).map((y, i) => y - shown[i]));
    assert.ok(
      longest > most / 2 && longest < most + 1e-9 && Math.abs(shown.at(-1) - from.y - 2) < 1e-9,
      `${op}: ${shown}`,
    );
  }
  assert.deepEqual(
    events.map(({ correction }) => [correction.property, correction.teleported]),
    [
      ["(y)", false],
      ["(y)", true],
    ],
  );
  assert.equal(client.stats().corrections, 1);
});

test("with prediction off the hero waits for the server, and the switch shows no jump", async () => {
  const [match, ann] = await round(["ann"], lag(100));
  const { client } = ann;
  const y = () => client.display(client.player.pawn).position.y;
  const response = async (input) => {
    const [start, tick] = [y(), match.tick];
    ann.input = input;
    await match.until("it moves", () => y() !== start);
    const ticks = match.tick - tick;
    ann.input = {};
    await match.run(40);
    return ticks;
  };
  assert.ok((await response({ y: 1 })) <= 3);
  client.predicting = false;
  assert.ok((await response({ y: -1 })) >= 9);
  ann.input = { y: 0.5 };
  for (const on of [true, false, true]) {
    let last = y();
    client.predicting = on;
    await match.run(25, 2, () => {
      assert.ok(Math.abs(y() - last) < 0.4, `it jumps from ${last} to ${y()}`);
      last = y();
    });
  }
  ann.input = {};
  await match.converge();
  assert.ok((await response({ y: -1 })) <= 3);
  assert.deepEqual(match.logged, []);
});

test("a fight with bots on a bad network goes on through deaths, with nothing logged", async () => {
  const [match, ann] = await round(["ann"], lag(80, 0.15), 3);
  const pawns = new Set();
  for (let i = 0; i < 90; i++) {
    const at = ann.client.read(ann.client.player.pawn)?.position;
    ann.input = { x: -Math.sign(at?.x ?? 0), y: Math.sin(i), yaw: 50 * i, shoot: true, launch: i % 7 === 0 };
    await match.run(15);
    pawns.add(ann.client.player.pawn);
  }
  assert.ifError(ann.client.err);
  assert.ok(pawns.size > 2, "the hero has died and come back");
  assert.ok(
    ann.events.some(({ tracer }) => tracer && !pawns.has(tracer)),
    "the bots' shots are shown",
  );
  const { corrections, predictedTicks } = ann.client.stats();
  assert.ok(corrections < predictedTicks / 20, `${corrections} corrections in ${predictedTicks} ticks`);
  assert.deepEqual(match.logged, []);
});
