// The client's half of examples/arena/hero.go and rifle.go.
import { Character, type Context, type Correction, type Reason, type Vec3 } from "@troupe-net/client";
import * as pb from "../pb/arena.troupe.js";
import { clearFor, collider, forward, heroRadius } from "./map.js";
import type { Observer } from "./observer.js";

const heroSpeed = 8;
const rifleRange = 25;
const [rifleCooldown, launcherCooldown] = [250, 600];
export const full = { health: 100, bullets: 30, rockets: 4 } as const;

export class Hero extends pb.HeroActor {
  readonly #body = new Character({ speed: heroSpeed, collider });
  readonly #observer: Observer;
  #health: number | undefined;

  constructor(observer: Observer) {
    super();
    this.#observer = observer;
  }

  /** Must do to the movement and the predicted properties exactly what the server's Step does. */
  override step(ctx: Context, input: pb.Input): void {
    this.#body.move(ctx, input);
    if (input.yaw !== undefined) ctx.setRotation({ yaw: input.yaw });
    const s = this.state;
    s.cooldown = Math.max(s.cooldown - 1, 0);
    if (s.cooldown > 0) return;
    if (input.launch && s.rockets > 0) {
      [s.rockets, s.cooldown] = [s.rockets - 1, ctx.ticks(launcherCooldown)];
      this.#launch(ctx);
    } else if (input.shoot && s.bullets > 0) {
      [s.bullets, s.cooldown] = [s.bullets - 1, ctx.ticks(rifleCooldown)];
      this.#shoot(ctx);
    }
  }

  /** Flies a stand-in at once, which the server's rocket replaces. */
  #launch(ctx: Context): void {
    const { player, team } = this.state;
    const init = (rocket: pb.RocketActor) => Object.assign(rocket.state, { player, team });
    ctx.spawn(pb.RocketActor, { init, at: ctx.position, facing: ctx.rotation });
  }

  /** Shows the tracer at once. The server finds the same target, and deals the damage. */
  #shoot(ctx: Context): void {
    if (ctx.isReplaying) return;
    const [from, aim] = [ctx.position, forward(ctx.rotation)];
    const distance = ctx.asSeen(() => firstHit(ctx, this.state.team, from, aim, clearFor(from, aim, rifleRange)));
    this.tracer({ from, to: from.add(aim.scale(distance)) });
  }

  override onTracer(ctx: Context, trace: pb.Trace): void {
    this.#observer.tracer?.(ctx, trace, this.state.team);
  }

  override onHurt(ctx: Context, wound: pb.Wound): void {
    this.#observer.wound?.(ctx, wound);
  }

  override corrected(ctx: Context, correction: Correction): void {
    if (correction.property !== "refills") this.#observer.mispredicted?.(ctx, correction);
  }

  override beginPlay(): void {
    this.#health = this.state.health;
  }

  override postRepNotifies(ctx: Context): void {
    const { health } = this.state;
    const change = health - (this.#health ?? health);
    this.#health = health;
    if (change !== 0) this.#observer.health?.(ctx, change);
  }

  override endPlay(ctx: Context, why: Reason): void {
    if (why === "destroyed") this.#observer.death?.(ctx, this.state.team);
  }
}

/** Returns how far along a line of some length the first enemy is, or that length. */
function firstHit(ctx: Context, team: pb.Team, from: Vec3, aim: Vec3, length: number): number {
  let distance = length;
  for (const { ref, state } of ctx.nearby(from, length + heroRadius, pb.HeroActor)) {
    const offset = ctx.read(ref)?.position.sub(from);
    if (!offset || state.team === team || state.health === 0) continue;
    const along = offset.dot(aim);
    if (along >= 0 && along <= distance && offset.distance(aim.scale(along)) <= heroRadius) distance = along;
  }
  return distance;
}
