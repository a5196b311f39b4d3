// Every operation keeps the order that it has in Go's Character, so that both give the same bits.

import type { Class } from "../actors/class.js";
import type { Context } from "../actors/context.js";
import { type Point, Vec3 } from "../geom.js";
import { CharacterActor, CharacterClass } from "../pb/gameplay.troupe.js";
import type { CharacterInput } from "../pb/troupe.troupe.js";
import { Boxes, type Collider } from "./boxes.js";

/** How far below its feet the ground may be for a character to stand, and how far it follows the ground down. */
const footing = 0.02;
const stride = 0.3;
const maxFall = 60;

function setting(value: number, standard: number): number {
  return Math.max(value || standard, 0);
}

type Settings = Partial<
  Pick<Character, "speed" | "jumpSpeed" | "acceleration" | "gravity" | "airControl" | "collider">
>;

/**
 * Walking, falling and jumping for a predicted pawn. All of its state is the pawn's position and velocity. Its settings
 * must be the server's, and a step may change them as the server's does. A zero one means its default, and a negative one zero.
 */
export class Character {
  /** In metres a second. The defaults are 6 and 7. */
  speed: number;
  jumpSpeed: number;
  /** In metres a second squared. The defaults are 60 and 20. */
  acceleration: number;
  gravity: number;
  /** The share of its acceleration that it has off the ground. The default is 0.3. */
  airControl: number;
  /** The default is flat ground at height zero. */
  collider: Collider;

  constructor({
    speed = 0,
    jumpSpeed = 0,
    acceleration = 0,
    gravity = 0,
    airControl = 0,
    collider = new Boxes(),
  }: Settings = {}) {
    this.speed = speed;
    this.jumpSpeed = jumpSpeed;
    this.acceleration = acceleration;
    this.gravity = gravity;
    this.airControl = airControl;
    this.collider = collider;
  }

  /** Moves and turns the pawn by a tick's input. */
  step(ctx: Context, { x, y, jump, yaw }: CharacterInput): void {
    this.move(ctx, new Vec3(x, y), jump);
    if (ctx.parent) return;
    const facing = ctx.rotation;
    ctx.setRotation({ ...facing, yaw: yaw ?? (x || y ? (Math.atan2(y, x) * 180) / Math.PI : facing.yaw) });
  }

  /** Reports whether the pawn stands on something. */
  grounded(ctx: Context): boolean {
    const at = ctx.position;
    return this.collider.sweep(ctx, at, at.sub(new Vec3(0, 0, footing))).grounded && ctx.velocity.z <= 0;
  }

  /** Advances the pawn by one tick. wish is where it wants to walk; a length of 1 or more is full speed. */
  move(ctx: Context, wish: Partial<Point>, jump = false): void {
    if (ctx.parent) {
      ctx.setVelocity(new Vec3());
      return;
    }
    const { deltaTime: dt, position: from } = ctx;
    const standing = this.grounded(ctx);
    const jumpSpeed = setting(this.jumpSpeed, 7);
    const jumps = standing && jump && jumpSpeed > 0;
    let v = this.#walk(ctx.velocity, new Vec3(wish.x, wish.y), standing, dt);
    // The mean of the speeds before and after makes a jump as high at any tick rate.
    const rise = jumps ? jumpSpeed : v.z;
    const climb = Math.max(rise - setting(this.gravity, 20) * dt, -maxFall);
    const to = from.add(new Vec3(v.x, v.y, (rise + climb) / 2).scale(dt));
    let hit = this.collider.sweep(ctx, from, to);
    if (standing && !jumps && !hit.grounded) {
      const below = this.collider.sweep(ctx, hit.end, hit.end.sub(new Vec3(0, 0, stride)));
      if (below.grounded) hit = below;
    }
    const { end, grounded } = hit;
    if (end.x !== to.x || end.y !== to.y)
      v = capped(new Vec3(end.x - from.x, end.y - from.y).scale(1 / dt), hypot(v.x, v.y));
    const stopped = (grounded && climb < 0) || (end.z < to.z && climb > 0);
    ctx.setPosition(end);
    ctx.setVelocity(new Vec3(v.x, v.y, stopped ? 0 : climb));
  }

  /** Returns a velocity, turned towards the wished one. In the air, with no wish, a character keeps its course. */
  #walk(v: Vec3, given: Vec3, grounded: boolean, dt: number): Vec3 {
    const { speed, acceleration, airControl } = this;
    const wish = Number.isFinite(given.length()) ? given : new Vec3();
    let grip = setting(acceleration, 60) * dt;
    if (!grounded) grip *= setting(airControl, 0.3) * Math.min(wish.length(), 1);
    const wanted = capped(wish, 1).scale(setting(speed, 6));
    return v.add(capped(new Vec3(wanted.x - v.x, wanted.y - v.y), grip));
  }
}

function capped(v: Vec3, most: number): Vec3 {
  const length = v.length();
  return length > most ? v.scale(most / length) : v;
}

/** Rounds as Go's math.Hypot does, which Math.hypot need not. */
function hypot(a: number, b: number): number {
  const larger = Math.max(Math.abs(a), Math.abs(b));
  const ratio = Math.min(Math.abs(a), Math.abs(b)) / larger;
  return larger === 0 ? 0 : larger * Math.sqrt(1 + ratio * ratio);
}

/** The behaviour of troupe.gameplay.Character. */
export class DefaultCharacter extends CharacterActor {
  readonly character: Character;

  constructor(settings?: Settings) {
    super();
    this.character = new Character(settings);
  }

  override step(ctx: Context, input: CharacterInput): void {
    this.character.step(ctx, input);
  }
}

/** Returns the classes that go with Go's gameplay.Defaults, for newGame: a character that is predicted with the default settings. */
export function defaults(): Class[] {
  return [CharacterClass(() => new DefaultCharacter())];
}
