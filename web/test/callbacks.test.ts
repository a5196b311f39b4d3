import assert from "node:assert/strict";
import { test } from "node:test";
import * as pb from "./built/conformance.troupe.js";
import { lockstep } from "./rig/server.js";
import { workshop } from "./rig/workshop.js";

const ask = lockstep();

test("an async callback that fails ends its actor alone, and is logged once", async () => {
  const { match, client, spawn } = await workshop(ask);
  const bystander = await spawn("walker", 0);
  const fail = async () => {
    await undefined;
    throw new Error("no such texture");
  };
  for (const arrange of [
    (walker) => Object.assign(walker, { onSay: fail }) && ask("say", { actor: walker.ref, n: 1 }),
    ({ ctx }) => ctx.afterTicks(1, fail),
    ({ ctx }) => ctx.everyTicks(1, fail),
    ({ ctx }) => ctx.watch(999, fail),
    ({ ctx }) => ctx.afterTicks(1, () => bystander.echo({ text: "ping" }, fail)),
  ]) {
    await arrange(await spawn("walker"));
    await match.run(8);
    assert.deepEqual([client.all(pb.WalkerActor), match.logged.length], [[bystander], 1], String(arrange));
    assert.match(match.logged.pop(), /a callback of conformance.Walker threw.*no such texture/);
  }
});

test("a logger that throws or rejects harms nobody, and the console gets its messages", async (t) => {
  const printed = [];
  for (const level of ["warn", "error"]) t.mock.method(console, level, (text) => printed.push(text));
  const fail = () => {
    throw new Error("the disk is full");
  };
  const { match, client, spawn } = await workshop(ask, { logger: { warn: async () => fail(), error: fail } });
  const [refused, faulty] = [await spawn("walker"), await spawn("walker")];
  refused.ctx.afterTicks(1, (ctx) => ctx.destroy(ctx.self));
  faulty.ctx.afterTicks(1, fail);
  await match.run(5);
  assert.deepEqual([client.all(pb.WalkerActor), client.err], [[refused], undefined]);
  const count = (pattern) => printed.filter((text) => pattern.test(text)).length;
  assert.deepEqual([/the logger threw/, /not_authority/, /conformance.Walker threw/].map(count), [2, 1, 1]);
});

test("a reply that an actor awaits as it ends is no fault", async () => {
  const { match, client, spawn } = await workshop(ask);
  const walker = await spawn("walker", 0);
  walker.ctx.afterTicks(1, async () => await walker.echo({ text: "hush" }));
  await match.run(5);
  await ask("destroy", { actor: walker.ref });
  await match.run(5);
  assert.deepEqual([match.logged, client.drops().get("no_actor")], [[], 1]);
});
