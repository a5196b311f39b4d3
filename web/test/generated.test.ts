import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { quantise } from "../src/schema/step.js";
import { built, repository } from "./rig/server.js";

const out = `${built}/odd`;
// Outside a Go module the command writes no Go.
const schemas = mkdtempSync(`${tmpdir()}/troupe-schemas-`);
cpSync(`${repository}internal/gen/testdata/game/odd`, schemas, { recursive: true });
cpSync(`${repository}web/test/awkward.proto`, `${schemas}/awkward.proto`);
const files = ["awkward", "names", "imports", "old", "edition"].map((name) => `${name}.proto`);
execFileSync(`${built}/troupe`, ["gen", "--ts", out, ...files], { cwd: schemas });
rmSync(schemas, { recursive: true });
const pb = await import(`${out}/awkward.troupe.js`);
const hex = (data) => Buffer.from(data).toString("hex");

test("the code of every schema passes the strict compiler", () => {
  const config = {
    extends: "../../tsconfig.json",
    compilerOptions: { noUnusedLocals: true },
    include: ["**/*.troupe.ts"],
    exclude: [],
  };
  writeFileSync(`${built}/tsconfig.check.json`, JSON.stringify(config));
  try {
    execFileSync(`${repository}web/node_modules/.bin/tsc`, ["-p", `${built}/tsconfig.check.json`]);
  } catch ({ stdout }) {
    assert.fail(String(stdout));
  }
});

test("comments and defaults stay text, and taken names get a dollar sign", () => {
  const behaviour = new pb.classActor();
  assert.equal(globalThis.escaped, undefined);
  assert.deepEqual(Object.keys(behaviour.state).slice(0, 3), ["constructor$", "proto", "toString$"]);
  assert.equal(behaviour.state.constructor$, `"); throw 1; //`);
  assert.deepEqual([behaviour.tick, behaviour.then, typeof behaviour.tick$], [undefined, undefined, "function"]);
  assert.equal(hex(pb.class$.encode({})), "");
  assert.throws(() => behaviour.ctx, /belongs to no actor/);
});

test("a message has one encoding, and any valid one is read", () => {
  const levels = new Map([
    [true, 0.7],
    [false, 0],
  ]);
  const owners = new Map([
    [1n, 5],
    [-2n, 0],
  ]);
  const data = pb.Map.encode({ counts: [1, 0], left: 0, owners, levels });
  const entries = ["0a0708001500000000", "0a070801150000003f", "120408031200", "1206080212020805"];
  assert.equal(hex(data), `${entries.join("")}200120002800`);
  assert.deepEqual(pb.Map.decode(data), {
    ...pb.Map.create(),
    counts: [1, 0],
    left: 0,
    owners,
    levels: new Map([
      [false, 0],
      [true, 0.5],
    ]),
  });
  // A packed list, an unknown field, an entry with no key, and both members of a oneof.
  const other = pb.Map.decode(Buffer.from("22020304" + "7801" + "0a00" + "2807" + "3200", "hex"));
  assert.deepEqual(
    [other.counts, other.levels, other.left, other.right],
    [[3, 4], new Map([[false, 0]]), undefined, { x: 0, y: 0, z: 0 }],
  );
});

test("a value that the server would refuse is not encoded", () => {
  const loop = {};
  loop.inner = loop;
  assert.throws(() => pb.Map.encode(loop), { reason: "too_large" });
  assert.throws(() => pb.Map.encode({ levels: new Map([[true, 1.3]]) }), /within the field's range/);
  assert.throws(() => pb.Map.encode({ counts: [0.5] }), /invalid int32/);
  assert.throws(() => pb.Map.encode({ left: 0, right: {} }), /left and right are in one oneof/);
  assert.throws(() => pb.Map.encode({ owners: new Map([[2 ** 53, 1]]) }), /give a bigint/);
  const nested = Array.from({ length: 40 }).reduce((inner) => [0x1a, inner.length, ...inner], []);
  assert.throws(() => pb.Map.decode(Uint8Array.from(nested)), /too deep/);
});

test("a tie between two steps goes to the even one, and an angle wraps", () => {
  assert.deepEqual(
    [0.5, 1.5, 2.5, -0.5, -1.5, -2.5].map((v) => quantise({ size: 1 }, v)),
    [0, 2, 2, 0, -2, -2],
  );
  assert.deepEqual(
    [-1, 359.6, 725].map((v) => quantise({ size: 1, wrap: 360 }, v)),
    [359, 0, 5],
  );
});
