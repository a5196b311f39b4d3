// Draws what never changes.
import { pads, walls } from "../game/map.js";
import { Team } from "../pb/arena.troupe.js";
import { box, colours, disc, type Pen, ring, teamColour } from "./brush.js";

const east = Math.max(...walls.map(({ max }) => max.x));
const north = Math.max(...walls.map(({ max }) => max.y));
/** The width of a tile, and of the end where a team starts. */
const [tile, home] = [2, 11];

export function drawFloor(pen: Pen): void {
  box(pen, -4 * east, -4 * north, 8 * east, 8 * north, colours.void);
  box(pen, -east, -north, 2 * east, 2 * north, colours.floor);
  for (let x = 1 - east; x < east; x += tile) box(pen, x - 0.03, -north, 0.06, 2 * north, colours.line);
  for (let y = 1 - north; y < north; y += tile) box(pen, -east, y - 0.03, 2 * east, 0.06, colours.line);
  for (const [team, side] of [[Team.RED, -1] as const, [Team.BLUE, 1] as const]) {
    box(pen, side * east, -north, -side * home, 2 * north, `${teamColour(team)}16`);
    box(pen, side * (east - home) - 0.06, -north, 0.12, 2 * north, `${teamColour(team)}66`);
  }
  ring(pen, { x: 0, y: 0 }, 6, 0.14, colours.wallSide);
  disc(pen, { x: 0, y: 0 }, 0.35, colours.wallSide);
  for (const { at } of pads) {
    disc(pen, at, 1.15, "#0d1322");
    ring(pen, at, 1.15, 0.08, colours.wallSide);
  }
}

export function drawWalls(pen: Pen): void {
  const layers = [
    { dx: 0.3, dy: -0.55, inset: 0, colour: colours.shadow },
    { dx: 0, dy: -0.25, inset: 0, colour: colours.wallSide },
    { dx: 0, dy: 0, inset: 0, colour: colours.wallEdge },
    { dx: 0, dy: 0, inset: 0.08, colour: colours.wall },
  ];
  for (const { dx, dy, inset, colour } of layers) {
    for (const { min, max } of walls) {
      box(pen, min.x + dx + inset, min.y + dy + inset, max.x - min.x - 2 * inset, max.y - min.y - 2 * inset, colour);
    }
  }
}
