// The behaviours of the arena's page, with a controller that gives raw input and is always ready.
import { newGame } from "@troupe-net/client";
import { Hero } from "../../arena/game/hero.js";
import { Rocket } from "../../arena/game/rocket.js";
import * as pb from "../../arena/pb/arena.troupe.js";

/** pilot returns each tick's input, and note is told what happens. */
export function arenaGame(pilot, note = (_event) => {}) {
  class Controller extends pb.ControllerActor {
    tick(ctx) {
      const { pawn, playerState } = ctx.owningPlayer;
      if (!this.asked) ctx.behaviour(playerState, pb.ProfileActor)?.setReady({ ready: true });
      this.asked = true;
      ctx.behaviour(pawn, pb.HeroActor)?.sendInput(pilot(ctx));
    }
  }

  class WatchedHero extends Hero {
    corrected(_, correction) {
      note({ correction });
    }
  }

  class WatchedRocket extends Rocket {
    endPlay(ctx, why) {
      if (ctx.isStandIn) note({ standIn: why });
    }
  }

  const observer = { tracer: (ctx) => note({ tracer: ctx.self, tick: ctx.tick }) };
  return newGame(
    pb.classes,
    pb.ControllerClass(() => new Controller()),
    pb.HeroClass(() => new WatchedHero(observer)),
    pb.RocketClass(() => new WatchedRocket(observer)),
  );
}
