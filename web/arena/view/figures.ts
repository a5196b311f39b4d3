// Draws the actors, each where the client's display says.
import type { Scene } from "@troupe-net/client";
import { full } from "../game/hero.js";
import { heroRadius, pads } from "../game/map.js";
import { profiles } from "../game/scoreboard.js";
import * as pb from "../pb/arena.troupe.js";
import { box, colours, disc, label, line, type Pen, placed, ring, teamColour } from "./brush.js";

const origin = { x: 0, y: 0 };

export function drawPickups(pen: Pen, scene: Scene, now: number): void {
  for (const { key, at } of pads) {
    const { stocked, prize } = scene.behaviour(scene.placed(key), pb.PickupActor)?.state ?? {};
    if (!stocked || !prize) continue;
    const kind = prize.health ? "health" : prize.bullets ? "bullets" : "rockets";
    const colour = colours[kind];
    disc(pen, at, 1.15, `${colour}22`);
    ring(pen, at, 1.15, 0.08, colour);
    placed(pen, at, kind === "rockets" ? 45 : 0, () => {
      const pulse = 1 + 0.08 * Math.sin(now / 220);
      pen.scale(pulse, pulse);
      if (kind === "health") {
        box(pen, -0.55, -0.18, 1.1, 0.36, colour);
        box(pen, -0.18, -0.55, 0.36, 1.1, colour);
      } else if (kind === "bullets") {
        for (const x of [-0.38, 0, 0.38]) line(pen, { x, y: -0.35 }, { x, y: 0.35 }, 0.24, colour);
      } else {
        missile(pen, colour);
      }
    });
  }
}

function missile(pen: Pen, colour: string): void {
  for (const y of [-0.3, 0.3]) line(pen, { x: -0.2, y: 0 }, { x: -0.55, y }, 0.16, colour);
  line(pen, { x: -0.3, y: 0 }, { x: 0.45, y: 0 }, 0.4, colour);
  disc(pen, { x: 0.3, y: 0 }, 0.1, colours.ink);
}

export function drawRockets(pen: Pen, scene: Scene, now: number): void {
  for (const { ref, state } of scene.all(pb.RocketActor)) {
    const shown = scene.display(ref);
    if (!shown) continue;
    placed(pen, shown.position, shown.rotation.yaw, () => {
      const flame = 1 + 0.2 * Math.sin(now / 20);
      line(pen, origin, { x: -2.4 * flame, y: 0 }, 0.5, `${colours.rockets}44`);
      line(pen, origin, { x: -1.3 * flame, y: 0 }, 0.26, colours.bullets);
      missile(pen, teamColour(state.team));
    });
  }
}

export function drawHeroes(pen: Pen, scene: Scene): void {
  const rows = new Map(profiles(scene).map((row) => [row.player, row]));
  const heroes = scene.all(pb.HeroActor).flatMap(({ ref, state }) => {
    const shown = scene.display(ref);
    return shown ? [{ shown, state, own: ref === scene.player.pawn }] : [];
  });
  for (const { shown, state, own } of heroes) {
    const { position: at, rotation } = shown;
    const colour = teamColour(state.team);
    disc(pen, { x: at.x + 0.15, y: at.y - 0.25 }, heroRadius, colours.shadow);
    if (own) ring(pen, at, heroRadius + 0.28, 0.08, colours.ink);
    placed(pen, at, rotation.yaw, () => {
      line(pen, origin, { x: 1.25, y: 0 }, 0.4, colours.void);
      line(pen, origin, { x: 1.25, y: 0 }, 0.26, "#cfd8f2");
      disc(pen, origin, heroRadius, colour);
      ring(pen, origin, heroRadius - 0.07, 0.14, "#0004");
      ring(pen, origin, 0.36, 0.24, colours.void, -0.85, 0.85);
    });
  }
  for (const { shown, state, own } of heroes) {
    const { x, y } = shown.position;
    const row = rows.get(state.player);
    const share = state.health / full.health;
    box(pen, x - 0.96, y + 1.19, 1.92, 0.32, colours.void);
    box(pen, x - 0.9, y + 1.25, 1.8 * share, 0.2, share > 0.3 ? colours.health : colours.rockets);
    const name = row?.away ? `${row.nickname} (away)` : (row?.nickname ?? "");
    label(pen, name, { x, y: y + 1.75 }, 0.6, own ? colours.ink : teamColour(state.team));
  }
}
