import { type Game, newGame } from "@troupe-net/client";
import * as pb from "../pb/arena.troupe.js";
import { Controller, type Pilot } from "./controller.js";
import { Hero } from "./hero.js";
import type { Observer } from "./observer.js";
import { Rocket } from "./rocket.js";
import { Profile, Scoreboard } from "./scoreboard.js";

/** Returns the arena's classes for a client. Nothing in this folder needs a browser. */
export function arenaGame(pilot: Pilot, observer: Observer): Game {
  return newGame(
    pb.classes,
    pb.ScoreboardClass(() => new Scoreboard(observer)),
    pb.ProfileClass(() => new Profile(observer)),
    pb.ControllerClass(() => new Controller(pilot)),
    pb.HeroClass(() => new Hero(observer)),
    pb.RocketClass(() => new Rocket(observer)),
  );
}
