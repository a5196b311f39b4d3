import type { Client, Point } from "@troupe-net/client";
import { Bell, Hero, reach } from "./game.js";

/** How many metres the shorter side of the window shows. */
const span = 24;

/** Draws the field from above, around the player's hero, with +y up. */
export function draw(pen: CanvasRenderingContext2D, client: Client): void {
  const { canvas } = pen;
  const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
  const k = Math.min(width, height) / span;
  const { x = 0, y = 0 } = client.display(client.player.pawn)?.position ?? {};
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.setTransform(k, 0, 0, -k, width / 2 - x * k, height / 2 + y * k);

  pen.fillStyle = "#22372c";
  for (let i = -40; i <= 40; i += 2) {
    pen.fillRect(2 * Math.round(x / 2) + i, y - 40, 0.05, 80);
    pen.fillRect(x - 40, 2 * Math.round(y / 2) + i, 80, 0.05);
  }

  const disc = (at: Point, radius: number, colour: string) => {
    pen.beginPath();
    pen.arc(at.x, at.y + at.z, radius, 0, 2 * Math.PI);
    pen.fillStyle = colour;
    pen.fill();
  };
  for (const { ctx, rungAt } of client.all(Bell)) {
    const echo = Math.min((performance.now() - rungAt) / 800, 1);
    disc(ctx.position, 8 * echo, `rgb(255 215 94 / ${(1 - echo) / 3})`);
    disc(ctx.position, reach, "#ffd75e22");
    disc(ctx.position, 0.7, "#ffd75e");
    disc(ctx.position, 0.2, "#8a6d12");
  }
  for (const { ref } of client.all(Hero)) {
    const at = client.display(ref)?.position; // It is predicted for this player, and interpolated for others.
    if (!at) continue;
    disc({ x: at.x, y: at.y - 0.15, z: 0 }, 0.5, "#0006");
    disc(at, 0.5, ref === client.player.pawn ? "#ffffff" : "#45a9ff");
  }
}
