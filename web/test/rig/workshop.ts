// The client of the lock-step server's game "workshop".
import { gameplaypb, newGame, Vec3 } from "@troupe-net/client";
import { Actor } from "@troupe-net/client/impl";
import * as pb from "../built/conformance.troupe.js";
import { Match } from "./match.js";

/** Returns a player whose behaviours write into its log. The test steers them through its other fields. */
export function visitor() {
  const self = { log: [], said: new Map(), strides: new Map(), loadLevel: (_name) => {} };
  const note = (...words) => self.log.push(words.join(" "));

  class Instance extends gameplaypb.GameInstanceActor {
    loadLevel = (_, name) => self.loadLevel(name);
    placedDestroyed = (_, key) => note("gone", key);
    endPlay = (_, why) => note("instance ends", why);
  }

  class Walker extends pb.WalkerActor {
    onSay = (ctx, { text }) => self.said.set(ctx.self, [...(self.said.get(ctx.self) ?? []), text]);
    roleChanged = (ctx) => note("walker is", ctx.role);
    endPlay = (_, why) => note("walker ends", why);
  }

  class Runner extends pb.RunnerActor {
    tick(ctx) {
      if (self.strides.has(ctx.self)) this.sendInput(self.strides.get(ctx.self));
      self.strides.delete(ctx.self);
    }

    step(ctx, input) {
      ctx.setPosition(ctx.position.add(new Vec3(input.metres)));
      if (!input.throw || this.state.darts === 0) return;
      this.state.darts--;
      ctx.spawn(pb.DartActor, { at: ctx.position });
      this.aim({ text: "high" });
      this.grunt({ text: "hup" });
    }

    onGrunt = (_, { text }) => note("grunt", text);
    corrected = (_, { property }) => note("corrected", property);
  }

  class Dart extends pb.DartActor {
    endPlay = (ctx, why) => ctx.isStandIn && note("stand-in", why);
  }

  self.game = newGame(
    pb.classes.filter(({ schema }) => schema.name !== "conformance.Extra"),
    gameplaypb.GameInstanceClass(() => new Instance()),
    pb.WalkerClass(() => new Walker()),
    pb.RunnerClass(() => new Runner()),
    pb.DartClass(() => new Dart()),
  );
  return self;
}

/** Starts a match in which ann has joined. */
export async function workshop(ask, config = {}, guests = []) {
  const match = await Match.start(ask, { name: "workshop" });
  const ann = visitor();
  const client = await match.join("ann", { game: ann.game, ...config }, guests);
  /** Spawns an actor of a class, which a seat's player may possess, and waits for it. */
  const spawn = async (op, seat = undefined) => {
    const ref = await ask(op, { n: Number(client.players[seat]?.id ?? 0) });
    await match.settle();
    return client.behaviour(ref, Actor);
  };
  return { match, ann, client, spawn, seat: match.seats.get("ann") };
}
