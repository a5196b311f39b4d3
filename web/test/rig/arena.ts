// The part of examples/arena that a client needs in order to predict its hero.
import { readFileSync } from "node:fs";
import { Boxes, Character, newGame, Vec3 } from "@troupe-net/client";
import * as pb from "../built/arena.troupe.js";

const map = JSON.parse(readFileSync(new URL("../../../examples/arena/map.json", import.meta.url), "utf8"));
const solids = map.walls.map(({ min, max }) => ({ min: Vec3.of(min), max: Vec3.of({ ...max, z: 3 }) }));
const collider = new Boxes({ solids, radius: 0.75 });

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

  class Hero extends pb.HeroActor {
    body = new Character({ speed: 8, collider });

    step(ctx, input) {
      const s = this.state;
      this.body.move(ctx, input);
      if (input.yaw !== undefined) ctx.setRotation({ yaw: input.yaw });
      s.cooldown = Math.max(s.cooldown - 1, 0);
      if (s.cooldown === 0 && input.launch && s.rockets > 0) {
        [s.rockets, s.cooldown] = [s.rockets - 1, ctx.ticks(600)];
        ctx.spawn(pb.RocketActor, { at: ctx.position, facing: ctx.rotation });
      } else if (s.cooldown === 0 && input.shoot && s.bullets > 0) {
        [s.bullets, s.cooldown] = [s.bullets - 1, ctx.ticks(250)];
        this.tracer({ from: ctx.position });
      }
    }

    onTracer(ctx) {
      note({ tracer: ctx.self, tick: ctx.tick });
    }

    corrected(_, correction) {
      note({ correction });
    }
  }

  class Rocket extends pb.RocketActor {
    tick(ctx) {
      if (ctx.hasAuthority) ctx.setPosition(ctx.position.add(ctx.rotation.apply(new Vec3(20 * ctx.deltaTime))));
    }

    endPlay(ctx, why) {
      if (ctx.isStandIn) note({ standIn: why });
    }
  }

  return newGame(
    pb.classes,
    pb.ControllerClass(() => new Controller()),
    pb.HeroClass(() => new Hero()),
    pb.RocketClass(() => new Rocket()),
  );
}
