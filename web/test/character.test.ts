import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Boxes,
  Character,
  DefaultCharacter,
  defaults,
  gameplaypb,
  newGame,
  Rotation,
  Transform,
  Vec3,
} from "@troupe-net/client";
import { seeded } from "../src/client/emulate.js";
import { Match } from "./rig/match.js";
import { lockstep } from "./rig/server.js";

const ask = lockstep();
const box = (x, y, z, width, depth, height) => ({
  min: new Vec3(x, y, z),
  max: new Vec3(x + width, y + depth, z + height),
});
/** A pen with a low ceiling, steps to jump onto, and ledges to walk off. */
const boxes = {
  radius: 0.4,
  height: 1.8,
  solids: [
    ...[box(-7, -7, 0, 14, 1, 9), box(-7, 6, 0, 14, 1, 9), box(-7, -7, 0, 1, 14, 9), box(6, -7, 0, 1, 14, 9)],
    ...[box(-6, -6, 2.3, 4, 12, 0.5), box(1.13, 1.07, 0, 3, 3, 0.25), box(2.5, -4.2, 0, 2.1, 3, 0.9)],
  ],
};
const settings = [
  {},
  { speed: 9.7, jumpSpeed: 11, acceleration: 33, gravity: 27.5, airControl: 0.8 },
  { jumpSpeed: -1, airControl: -1 },
];

function inputs(seed, count) {
  const random = seeded(seed);
  let input;
  return Array.from({ length: count }, () => {
    const stick = () => (random() < 0.2 ? 0 : 3 * random() - 1.5);
    if (!input || random() < 0.1)
      input = { x: stick(), y: stick(), yaw: random() < 0.3 ? 720 * random() - 360 : undefined };
    return { ...input, jump: random() < 0.08 };
  });
}

for (const [seed, character] of settings.entries()) {
  const config = { ...character, collider: new Boxes(boxes) };

  test(`a character with the settings ${JSON.stringify(character)} gives the bits that Go records`, async () => {
    const match = await Match.start(ask, { name: "course" });
    const client = await match.join("ann", { game: newGame() });
    const { ctx } = client.behaviour(client.spawn(gameplaypb.PawnActor), gameplaypb.PawnActor);
    const [steps, body] = [inputs(seed, 5000), new Character(config)];
    const recorded = await ask("record", { character, boxes, inputs: steps });
    for (const [i, input] of steps.entries()) {
      body.step(ctx, input);
      const plain = (numbers) => numbers.map((n) => n + 0); // Minus zero is zero.
      assert.deepEqual(
        plain([ctx.position, ctx.velocity].flatMap(Object.values)),
        plain(recorded[i].slice(0, 6)),
        `step ${i}`,
      );
      assert.ok(Math.abs(ctx.rotation.yaw - recorded[i][6]) < 1e-12, `the yaw of step ${i}`);
    }
    const rests = new Set(recorded.filter((state) => state[5] === 0).map((state) => state[2]));
    assert.ok(character.jumpSpeed < 0 || (rests.has(0.25) && rests.has(0.9)), "the course has led onto the steps");
  });

  test(`and is predicted for a minute with no correction`, async () => {
    const match = await Match.start(ask, { name: "course", character, boxes });
    const steps = inputs(seed + 10, 1800);
    const steered = () =>
      Object.assign(new DefaultCharacter(config), {
        tick: (ctx) => ctx.isLocallyControlled && pawn?.sendInput(steps.pop() ?? {}),
      });
    let pawn;
    const network = { up: { delay: 40 }, down: { delay: 40 } };
    const client = await match.join("ann", { game: newGame(defaults(), gameplaypb.CharacterClass(steered)), network });
    await match.run(30);
    pawn = client.behaviour(client.player.pawn, DefaultCharacter);
    await match.run(1860);
    await match.converge();
    assert.deepEqual([steps.length, client.stats().corrections, match.logged], [0, 0, []]);
    assert.equal(client.behaviour(client.player.playerState, gameplaypb.PlayerStateActor).identity.state.name, "ann");
  });
}

test("a character that is deflected keeps the speed that Go finds, however the engine rounds Math.hypot", (t) => {
  t.mock.method(Math, "hypot", (a, b) => Math.sqrt(a * a + b * b));
  const body = new Character({ collider: { sweep: () => ({ end: new Vec3(0, 64), grounded: false }) } });
  for (const [x, y, inGo] of [
    [0.1, 0.4, 0.41231056256176607],
    [0.1, 1.1, 1.1045361017187263],
    [0.1, 0.8, 0.8062257748298549],
  ]) {
    const setVelocity = t.mock.fn();
    body.move({ deltaTime: 1, position: new Vec3(), velocity: new Vec3(x, y), setPosition() {}, setVelocity }, {});
    assert.equal(setVelocity.mock.calls[0].arguments[0].y, inGo);
  }
});

test("a ray stops at the nearest box", () => {
  const map = new Boxes({ solids: [box(6, -1, 0, 1, 2, 2), box(2, -1, 0, 1, 2, 2)] });
  const shares = [
    [0, 0],
    [2.5, 0],
    [0, 5],
    [4, 0],
  ].map(([x, y]) => map.trace(new Vec3(x, y, 1), new Vec3(x + 8, y, 1)));
  assert.deepEqual(shares, [0.25, 0, 1, 0.25]);
});

test("transforms compose, come apart again, and turn the short way", () => {
  const near = (a, b) =>
    assert.ok(
      Object.keys(b).every((key) => Math.abs(a[key] - b[key]) < 1e-9),
      JSON.stringify(a),
    );
  near(new Rotation(90).apply(new Vec3(1)), new Vec3(0, 1));
  near(new Rotation(0, 90).apply(new Vec3(0, 0, 1)), new Vec3(1));
  near(new Rotation(90, 0, 90).apply(new Vec3(0, 0, 1)), new Vec3(1));
  const [parent, child] = [
    new Transform(new Vec3(1, 2, 3), new Rotation(40, 20, 70)),
    new Transform(new Vec3(4, 5, 6), new Rotation(10, 30, 50)),
  ];
  const back = parent.offset(parent.compose(child));
  near(back.position, child.position);
  near(back.rotation, child.rotation);
  const facing = (yaw) => new Transform(new Vec3(), new Rotation(yaw));
  near(facing(350).lerp(facing(30), 0.5).rotation, new Rotation(10));
});
