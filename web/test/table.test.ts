// In these tests the server's class table is far deeper or wordier than any schema.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ClassSchema, MessageType } from "@troupe-net/client/impl";
import * as wire from "../src/pb/wire.troupe.js";
import { matchTable } from "../src/schema/match.js";

const Chain = new MessageType("x.Chain", () => [{ number: 1, key: "next", type: Chain }]);
const calls = [{ name: "Do", handler: "onDo", to: "SERVER", args: Chain }];
const schema = new ClassSchema(Chain, { kind: "COMPONENT", calls });

const next = (message, more = {}) => ({ number: 1, name: "next", type: "message", message, ...more });

/** Matches a class that holds a chain of messages, whose last has a field of its own. */
function match(depth, last, more = {}) {
  const messages = Array.from({ length: depth }, (_, i) => ({ fields: [i < depth - 1 ? next(i + 2) : last] }));
  const classes = [{ name: "x.Chain", component: true, fields: [next(1, { blob: true })], ...more }];
  return matchTable(wire.Table.decode(wire.Table.encode({ classes, messages })), () => schema);
}

const differs = (path, theirs, ours = "message") => ({
  reason: "incompatible",
  detail: `${path} is ${theirs} on the server and ${ours} on the client`,
});

test("a chain of messages is compared to its end, however long it is", () => {
  assert.equal(match(20_000, next(1))[0].local, schema);
  const path = `x.Chain${".next".repeat(200)}`.slice(0, 512);
  assert.throws(() => match(20_000, next(0, { type: "bool" })), differs(path, "bool"));
});

test("an error has only the start of the server's texts, in whole characters", () => {
  const long = "n".repeat(1 << 20);
  assert.throws(
    () => match(1, next(0, { name: long, type: long })),
    differs(`x.Chain.next.${long}`.slice(0, 512), long.slice(0, 100)),
  );
  assert.throws(
    () => match(1, next(1), { calls: [{ name: "Do", kind: `k${"😀".repeat(99)}` }] }),
    differs("x.Chain.Do", `k${"😀".repeat(49)}`, "unreliable SERVER"),
  );
});
