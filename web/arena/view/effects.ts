// What is drawn for a moment after something has happened.
import { type Context, Vec3 } from "@troupe-net/client";
import { heroRadius } from "../game/map.js";
import type { Observer } from "../game/observer.js";
import { blastRadius } from "../game/rocket.js";
import { colours, disc, label, line, type Pen, ring, teamColour } from "./brush.js";

interface Effect {
  readonly began: number;
  readonly lasts: number;
  /** age goes from 0 to 1. */
  readonly draw: (pen: Pen, age: number) => void;
}

/** Bounds the effects of a hidden tab, which draws none. */
const most = 128;

const shownAt = (ctx: Context): Vec3 => ctx.display(ctx.self)?.position ?? ctx.position;

function sparks(pen: Pen, at: Vec3, count: number, reach: number, colour: string): void {
  for (let i = 0; i < count; i++) {
    const angle = i * 2.4 + at.x;
    const way = new Vec3(Math.cos(angle), Math.sin(angle)).scale(reach * (0.6 + 0.2 * (i % 3)));
    line(pen, at.add(way.scale(0.7)), at.add(way), 0.12, colour);
  }
}

export class Effects {
  #live: Effect[] = [];

  readonly observer = {
    tracer: (_, trace, team) => {
      const to = Vec3.of(trace.to);
      const muzzle = Vec3.of(trace.from).towards(to, 1.4);
      this.#add(260, (pen, age) => {
        const tail = muzzle.lerp(to, age * age);
        line(pen, tail, to, 0.3, `${teamColour(team)}77`);
        line(pen, tail, to, 0.09, colours.ink);
        disc(pen, muzzle, 0.4 * (1 - age), colours.bullets);
        sparks(pen, to, 5, 0.3 + age, colours.bullets);
      });
    },
    blast: (_, at) =>
      this.#add(500, (pen, age) => {
        const radius = blastRadius * (1 - (1 - age) ** 4);
        disc(pen, at, radius, `${colours.rockets}77`);
        disc(pen, at, radius * 0.6 * (1 - age), "#fff3c4");
        ring(pen, at, radius, 0.16, colours.bullets);
        sparks(pen, Vec3.of(at), 12, radius * 1.3, colours.rockets);
      }),
    death: (ctx, team) => {
      const at = shownAt(ctx);
      this.#add(700, (pen, age) => {
        ring(pen, at, heroRadius + 1.5 * age, 0.3 * (1 - age), teamColour(team));
        sparks(pen, at, 14, 1 + 2.5 * Math.sqrt(age), teamColour(team));
      });
    },
    health: (ctx, change) => {
      this.#add(200, (pen) => {
        const at = ctx.display(ctx.self)?.position;
        if (at) disc(pen, at, heroRadius, `${change > 0 ? colours.health : colours.ink}77`);
      });
      if (!ctx.isLocallyControlled) return;
      const { x, y } = shownAt(ctx);
      const [text, colour] = change > 0 ? [`+${change}`, colours.health] : [`−${-change}`, colours.bullets];
      this.#add(800, (pen, age) => label(pen, text, { x: x + 1.7, y: y + 1.2 * age }, 0.8, colour));
    },
    wound: (ctx, wound) => {
      const { x, y } = Vec3.of(wound.from).sub(ctx.position);
      const angle = Math.atan2(y, x);
      this.#add(600, (pen) => {
        const at = ctx.display(ctx.self)?.position;
        if (at) ring(pen, at, 2.6, 0.3, "#ff2f45", angle - 0.45, angle + 0.45);
      });
    },
    mark: (_, mark) =>
      this.#add(2500, (pen, age) => {
        disc(pen, Vec3.of(mark.at), 0.25, colours.health);
        ring(pen, Vec3.of(mark.at), 0.4 + 1.4 * ((age * 3) % 1), 0.12, colours.health);
      }),
  } satisfies Observer;

  #add(lasts: number, draw: Effect["draw"]): void {
    if (this.#live.push({ began: performance.now(), lasts, draw }) > most) this.#live.shift();
  }

  draw(pen: Pen, now: number): void {
    this.#live = this.#live.filter(({ began, lasts }) => now < began + lasts);
    for (const { began, lasts, draw } of this.#live) {
      const age = Math.max(now - began, 0) / lasts;
      pen.globalAlpha = 1 - age * age;
      draw(pen, age);
    }
    pen.globalAlpha = 1;
  }
}
