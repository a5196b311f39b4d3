import type { Actor, Dot, MatchMap } from "./api.js";
import type { Camera } from "./camera.js";
import { colours } from "./classes.js";

/** Above this many pawns with players, names would hide the map. */
const mostNames = 40;

export interface Scene {
  map: MatchMap;
  actor: Actor | undefined;
  nameOf(player: number): string;
}

/** Draws one picture of a map. */
export class Painter {
  readonly #g: CanvasRenderingContext2D;
  readonly #camera: Camera;
  readonly #style = getComputedStyle(document.documentElement);

  constructor(g: CanvasRenderingContext2D, camera: Camera) {
    this.#g = g;
    this.#camera = camera;
  }

  paint({ map, actor, nameOf }: Scene): void {
    const g = this.#g;
    const palette = colours(map.classes).map((name) => this.#colour(name));
    const dots = map.dots.filter((d) => map.classes[d.class]?.placed);
    const isPawn = (d: Dot) => map.classes[d.class]?.pawn ?? false;
    const lacked = (d: Dot) => map.eyes.length > 0 && !d.seen;
    const crowded = dots.length > 500;
    const size = crowded ? 2 : 4;
    g.font = "11px system-ui, sans-serif";
    this.#grid();
    for (const d of dots.toSorted((a, b) => Number(isPawn(a)) - Number(isPawn(b)))) {
      g.fillStyle = g.strokeStyle = palette[d.class] ?? "";
      g.globalAlpha = lacked(d) ? (crowded ? 0.35 : 0.7) : 1;
      this.#dot(d, isPawn(d) ? size * 1.5 : size, isPawn(d) && !crowded, lacked(d));
    }
    g.globalAlpha = 1;
    for (const eye of map.eyes) this.#eye(eye, actor?.range ?? 0);
    g.textAlign = "center";
    const named = dots.filter((d) => d.player && isPawn(d));
    const labelled: [number, number][] = [];
    named.sort((a, b) => Number(b.id === actor?.id) - Number(a.id === actor?.id) || (a.player ?? 0) - (b.player ?? 0));
    for (const d of named.length <= mostNames ? named : []) {
      const [x, y] = this.#camera.toScreen(d.x, d.y);
      if (labelled.some(([otherX, otherY]) => Math.abs(x - otherX) < 40 && Math.abs(y - otherY) < 12)) continue;
      const name = [...nameOf(d.player ?? 0)];
      labelled.push([x, y]);
      g.fillStyle = this.#colour(lacked(d) ? "dim" : "text");
      g.fillText(name.length > 16 ? `${name.slice(0, 15).join("")}…` : name.join(""), x, y - 15);
    }
    if (actor?.placed) {
      const { x, y } = dots.find((d) => d.id === actor.id) ?? { x: actor.position[0], y: actor.position[1] };
      g.strokeStyle = this.#colour("text");
      this.#circle(...this.#camera.toScreen(x, y), 12);
      g.stroke();
    }
  }

  #colour(name: string): string {
    return this.#style.getPropertyValue(`--${name}`);
  }

  #circle(x: number, y: number, radius: number): void {
    this.#g.beginPath();
    this.#g.arc(x, y, radius, 0, 2 * Math.PI);
  }

  #dot(d: Dot, radius: number, facing: boolean, hollow: boolean): void {
    const g = this.#g;
    const [x, y] = this.#camera.toScreen(d.x, d.y);
    this.#circle(x, y, radius);
    if (!hollow) g.fill();
    if (facing) {
      const yaw = (d.yaw * Math.PI) / 180;
      g.moveTo(x + radius * Math.cos(yaw), y - radius * Math.sin(yaw));
      g.lineTo(x + 2 * radius * Math.cos(yaw), y - 2 * radius * Math.sin(yaw));
    }
    if (hollow || facing) g.stroke();
  }

  #grid(): void {
    const g = this.#g;
    const camera = this.#camera;
    const least = 70 / camera.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
    const [left, bottom, right, top] = camera.box;
    const marks = (from: number, to: number) =>
      Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => (Math.ceil(from / step) + i) * step);
    const label = (metres: number) => `${Number(metres.toPrecision(12))} m`;
    g.strokeStyle = "#1c2430";
    g.fillStyle = "#66758a";
    g.lineWidth = 1;
    g.textAlign = "left";
    g.beginPath();
    for (const metres of marks(left, right)) {
      const x = Math.round(camera.toScreen(metres, 0)[0]) + 0.5;
      g.moveTo(x, 0);
      g.lineTo(x, camera.height);
      g.fillText(label(metres), x + 4, camera.height - 5);
    }
    for (const metres of marks(bottom, top)) {
      const y = Math.round(camera.toScreen(0, metres)[1]) + 0.5;
      g.moveTo(0, y);
      g.lineTo(camera.width, y);
      if (y < camera.height - 20) g.fillText(label(metres), 4, y - 4);
    }
    g.stroke();
    g.lineWidth = 1.5;
  }

  /** Draws a view point, and how near it the chosen actor has to be. */
  #eye(eye: [number, number], range: number): void {
    const g = this.#g;
    const [x, y] = this.#camera.toScreen(...eye);
    g.fillStyle = g.strokeStyle = this.#colour("good");
    g.strokeRect(x - 10, y - 10, 20, 20);
    const radius = range * this.#camera.scale;
    if (radius <= 0 || radius > 1e5) return; // A longer dashed line takes seconds to draw.
    this.#circle(x, y, radius);
    g.globalAlpha = 0.05;
    g.fill();
    g.globalAlpha = 0.6;
    g.setLineDash([5, 5]);
    g.stroke();
    g.setLineDash([]);
    g.globalAlpha = 1;
  }
}
