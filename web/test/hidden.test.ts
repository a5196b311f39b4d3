// In these tests a client that is not manual gets its messages, but no timer ever fires.
import assert from "node:assert/strict";
import { test } from "node:test";
import { lockstep } from "./rig/server.js";
import { workshop } from "./rig/workshop.js";

const ask = lockstep();

async function withoutTimers(t, config = {}) {
  t.mock.method(globalThis, "setTimeout", () => 0);
  return workshop(ask, { manual: false, ...config });
}

test("a tab that is hidden for a minute stays connected, and its first frame shows the present", async (t) => {
  const { match, ann, client, spawn, seat } = await withoutTimers(t);
  const [runner, walker] = [await spawn("runner", 0), await spawn("walker")];
  await ask("churn", { n: 1 });
  seat.stalled = true;
  await match.run(1815);
  seat.stalled = false;
  await match.run();
  const { tick, viewTick } = client.stats();
  assert.ok(
    tick > match.tick && tick < match.tick + 6 && match.tick - viewTick < 5,
    `${tick} and ${viewTick} at ${match.tick}`,
  );
  assert.ok(Math.abs(walker.ctx.position.x - (await ask("position", { actor: walker.ref })).X) < 0.01);
  await ask("churn", { n: 0 });
  ann.strides.set(runner.ref, { metres: 3 });
  await match.run(45);
  await match.converge();
  assert.equal(runner.ctx.position.x, 3);
  const said = ann.said.get(walker.ref);
  assert.ok(said.length > 100 && said.every((text, i) => text === String(i + 1)), "no reliable call is missed");
  assert.deepEqual([match.logged, client.stats().corrections], [[], 0]);
});

test("a hidden tab loads the next level", async (t) => {
  const { match, client, seat } = await withoutTimers(t);
  seat.stalled = true;
  await ask("travel", { name: "hall" });
  await match.run(120);
  assert.equal(client.level, "hall");
  assert.ok(client.player.controller);
});
