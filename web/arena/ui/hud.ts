// The score and the clock, the hero's supplies, and the line in the middle of the screen.
import type { Scene } from "@troupe-net/client";
import { byId, type Child, h, show } from "../../inspector/dom.js";
import { full } from "../game/hero.js";
import { standing } from "../game/scoreboard.js";
import * as pb from "../pb/arena.troupe.js";
import type { Feed } from "./feed.js";
import { named } from "./names.js";

/** Returns the seconds that the round or the countdown still has, if one runs. */
export function secondsLeft(scene: Scene): number | undefined {
  const until = Number(standing(scene)?.until ?? 0);
  return until ? Math.max(Math.ceil((until - scene.tick) / scene.tickRate), 0) : undefined;
}

const pips = (count: number, most: number): Child =>
  Array.from({ length: most }, (_, i) => h("i", { class: i < count && "on" }));

export function renderHud(scene: Scene, feed: Feed): void {
  const { phase, round = 0, redKills = 0, blueKills = 0 } = standing(scene) ?? {};
  const playing = phase === pb.Phase.PLAYING;
  const left = (playing && secondsLeft(scene)) || 0;
  byId("score").hidden = !playing;
  show("red-kills", `${redKills}`);
  show("blue-kills", `${blueKills}`);
  show("round", `Round ${round}`);
  show("clock", `${Math.floor(left / 60)}:${`${left % 60}`.padStart(2, "0")}`);

  const hero = scene.behaviour(scene.player.pawn, pb.HeroActor)?.state;
  byId("supplies").hidden = !hero || !playing;
  for (const kind of ["health", "bullets", "rockets"] as const) {
    const amount = hero?.[kind] ?? 0;
    const unit = kind === "health" ? 5 : 1;
    show(kind, h("b", {}, `${amount}`), h("span", { class: "pips" }, pips(amount / unit, full[kind] / unit)));
  }
  show("notice", playing && notice(hero, feed.killerOf(scene.player.id)));
}

function notice(hero: pb.Hero | undefined, killer: pb.Fighter | undefined): Child {
  if (hero) return hero.bullets === 0 && h("small", {}, "Out of bullets. The yellow pickups have more.");
  return killer && [h("strong", {}, named(killer), " got you"), h("small", {}, "Respawning…")];
}
