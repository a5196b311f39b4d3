import assert from "node:assert/strict";
import { test } from "node:test";
import * as pb from "./built/conformance.troupe.js";
import { Match } from "./rig/match.js";
import { lockstep } from "./rig/server.js";
import { visitor, workshop } from "./rig/workshop.js";

const ask = lockstep();
const counting = (n, prefix = "", from = 0) => Array.from({ length: n }, (_, i) => `${prefix}${from + i}`);

for (const [seed, loss] of [0, 0.05, 0.1, 0.2, 0.3, 0.3].entries()) {
  test(`clients converge with a churning server, with seed ${seed} and ${100 * loss}% loss each way`, async () => {
    const match = await Match.start(ask, { name: "workshop", n: seed });
    const way = { loss, delay: 60, jitter: 30, duplicate: 0.05, reorder: loss };
    const players = [visitor(), visitor()];
    for (const [i, player] of players.entries()) {
      player.client = await match.join(`player${i}`, {
        game: player.game,
        network: { up: way, down: way, seed: 2 * seed + i },
      });
    }
    const [ann] = players;
    for (const op of ["walker", "walker", "walker", "crate", "crate"]) await ask(op);
    const pawn = await ask("runner", { n: Number(ann.client.player.id) });
    await match.converge();
    const sent = [];
    for (let spell = 0; spell < 3; spell++) {
      await ask("churn", { n: 1 });
      for (let i = 0; i < 100; i++) {
        sent.push(`${spell} ${i} ${"x".repeat(i % 25 ? 0 : 3000)}`);
        ann.client.behaviour(pawn, pb.RunnerActor).cheer({ text: sent.at(-1) });
        ann.strides.set(pawn, { metres: i % 2 ? 1 : -1 });
        match.seats.get("player1").stalled = spell === 1 && i < 60;
        await match.run();
      }
      await ask("churn", { n: 0 });
      await match.run(45); // The last darts end.
      await match.converge();
    }
    assert.deepEqual(
      await ask("heard"),
      sent.map((text) => `player0: ${text}`),
    );
    for (const { said } of players) {
      assert.equal(said.size, 3);
      for (const texts of said.values()) assert.deepEqual(texts, counting(texts.length, "", 1));
      assert.deepEqual(said, ann.said);
    }
    assert.deepEqual(match.logged, []);
  });
}

test("a copy that differs from the server's is noticed", async () => {
  const { match, spawn } = await workshop(ask);
  (await spawn("crate")).state.list.push(1);
  await assert.rejects(match.converge(), /list differs/);
});

test("a flood of calls is paced within the server's limits, and one too many ends the client", async () => {
  const { match, client, spawn } = await workshop(ask);
  const walker = await spawn("walker", 0);
  const texts = [...counting(3000), "x".repeat(60_000), "y".repeat(60_000), "z".repeat(60_000)];
  for (const text of texts) walker.order({ text });
  await match.converge();
  assert.deepEqual(await ask("heard"), texts);
  for (const text of counting(4097)) walker.order({ text });
  assert.equal(client.update().reason, "reliable_overflow");
});
