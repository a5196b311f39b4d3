// The colours and the shapes that the picture is made of. Lengths are in metres.
import { Team, type Vec2 } from "../pb/arena.troupe.js";

export type Pen = CanvasRenderingContext2D;

export const colours = {
  void: "#080b14",
  floor: "#141b2d",
  line: "#1d2740",
  wall: "#46567f",
  wallEdge: "#7f93c7",
  wallSide: "#28324f",
  shadow: "#0006",
  ink: "#f2f5ff",
  health: "#52e58f",
  bullets: "#ffd75e",
  rockets: "#ff9a3d",
} as const;

export const teamColour = (team: Team): string => (team === Team.RED ? "#ff5468" : "#45a9ff");

export function disc(pen: Pen, { x, y }: Vec2, radius: number, colour: string): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

export function ring(pen: Pen, at: Vec2, radius: number, width: number, colour: string, from = 0, to = 7): void {
  pen.beginPath();
  pen.arc(at.x, at.y, radius, from, to);
  stroke(pen, width, colour);
}

export function line(pen: Pen, from: Vec2, to: Vec2, width: number, colour: string): void {
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  stroke(pen, width, colour);
}

function stroke(pen: Pen, width: number, colour: string): void {
  [pen.lineWidth, pen.strokeStyle, pen.lineCap] = [width, colour, "round"];
  pen.stroke();
}

export function box(pen: Pen, x: number, y: number, width: number, height: number, colour: string): void {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/** Draws with the origin at a point, and +x along a yaw in degrees. */
export function placed(pen: Pen, { x, y }: Vec2, yaw: number, draw: () => void): void {
  pen.save();
  pen.translate(x, y);
  pen.rotate((yaw * Math.PI) / 180);
  draw();
  pen.restore();
}

/** Writes upright text of some height, centred above a point. */
export function label(pen: Pen, text: string, at: Vec2, height: number, colour: string): void {
  const size = 16;
  placed(pen, at, 0, () => {
    pen.scale(height / size, -height / size);
    [pen.font, pen.textAlign, pen.lineJoin] = [`600 ${size}px system-ui, sans-serif`, "center", "round"];
    [pen.lineWidth, pen.strokeStyle, pen.fillStyle] = [4, colours.void, colour];
    pen.strokeText(text, 0, 0, 16 * size);
    pen.fillText(text, 0, 0, 16 * size);
  });
}
