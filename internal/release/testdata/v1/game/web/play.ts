// A user's page, without the drawing. It joins the server at a URL, shouts, jumps and buys.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { Character, Client, type Context, gameplaypb, newGame, openJoin, type troupepb } from "@troupe-net/client";
import * as pb from "./pb/fair/fair.troupe.js";
import { Grade, Item } from "./pb/goods/goods.troupe.js";

const heard = new Set<string>();

class Visitor extends pb.VisitorActor {
  readonly #body = new Character();

  override tick(ctx: Context): void {
    if (ctx.isLocallyControlled) this.sendInput({ jump: true });
  }

  override step(ctx: Context, input: troupepb.CharacterInput): void {
    this.#body.step(ctx, input);
    if (input.jump) this.state.jumps = 1;
  }

  override onEcho(_: Context, { text }: pb.Text): void {
    heard.add(`echo ${text}`);
  }
}

class Purse extends pb.PurseComponent {
  override onRepCoins(_: Context, old: number): void {
    heard.add(`coins ${old} to ${this.state.coins}`);
  }

  override onJingle(): void {
    heard.add("jingle");
  }
}

const game = newGame(
  gameplaypb.IdentityClass(() => new gameplaypb.IdentityComponent()),
  pb.classes,
  pb.VisitorClass(() => new Visitor()),
  pb.PurseClass(() => new Purse()),
);
const client = await Client.dial({ game, tokenSource: openJoin({ url: process.argv[2] ?? "" }) });

async function until<T>(what: string, find: () => T | undefined | false): Promise<T> {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await setTimeout(10)) {
    assert.ifError(client.update());
    const found = find();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}, and heard: ${[...heard]}`);
}

const visitor = await until("the pawn", () => client.behaviour(client.player.pawn, Visitor));
const stall = await until("the stall", () => client.all(pb.StallActor)[0]);
assert.deepEqual([stall.state.sign, stall.state.list, stall.state.initialOnly], ["Open", [1, 2], 1]);

const item: Item = {
  ...Item.create(),
  ...{ i32: -1, i64: -2n, u32: 3, u64: 2n ** 64n - 1n, s32: -5, s64: -6n, f32: 7, f64: 8n, sf32: -9, sf64: -10n },
  ...{ flag: true, grade: Grade.FINE, single: 1.25, exact: 0.1, weight: 1.5, angle: 3, maker: visitor.ref, name: "é" },
  ...{ data: new Uint8Array([0, 255]), maybe: 0, sizes: [0.25], sides: new Map([[true, "up"]]), word: "w" },
  inner: { ...Item.create(), number: 1 },
};
let price: number | undefined;
assert.ifError(visitor.shout({ text: "hi" }));
stall.buy(item).then(({ count }) => (price = count));
assert.equal(await until("the price", () => price), 4);
assert.deepEqual(await until("the item", () => stall.state.sold), item);
assert.equal(stall.state.buyer, visitor.ref);
await until("the calls", () => ["echo hi", "coins 10 to 6", "jingle"].every((text) => heard.has(text)));
await until("the jump", () => visitor.state.jumps === 1);
assert.equal(visitor.purse?.state.coins, 6);
client.close();
