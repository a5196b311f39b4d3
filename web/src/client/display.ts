import type { Instance } from "../cell/instance.js";
import { Transform, Vec3 } from "../geom.js";
import { chain } from "../limits.js";

/** How many missing states are taken for lost ones, and bridged. After more, the actor is taken to have stood still. */
const maxGap = 4;

/** Where an actor was at a tick. */
interface Pose {
  readonly tick: number;
  readonly transform: Transform;
  readonly parent: number;
  readonly teleports: number;
}

/** Reports whether an actor travelled from one pose to the other. */
function leadsTo(p: Pose, q: Pose): boolean {
  return p.parent === q.parent && p.teleports === q.teleports;
}

/**
 * Leads from where an actor was shown to where it is. offset is added to its position. With a
 * course, it is blended instead with something that flies on from offset at that velocity.
 */
interface Blend {
  readonly start: number;
  readonly length: number;
  readonly offset: Vec3;
  readonly course?: Vec3;
}

/** What the client remembers in order to show an actor move smoothly. */
export class Motion {
  /** The tick from which it is shown. Until doubtUntil that also takes a state from then, as its end may be on its way. */
  since = 0;
  doubtUntil = 0;
  readonly #actor: Instance;
  /** The server's recent states, oldest first. It is empty until the actor first moves, and last is the newest either way. */
  #poses: Pose[] = [];
  #last: Pose | undefined;
  /** Where it was ahead of the last tick in which this side ran it. */
  #before: Pose | undefined;
  #blend: Blend | undefined;

  constructor(actor: Instance) {
    this.#actor = actor;
  }

  pose(tick = 0): Pose {
    const { local, parent, teleports } = this.#actor.movement;
    return { tick, transform: local, parent, teleports };
  }

  /** Is called before this side runs a tick of the actor. */
  markTick(): void {
    this.#before = this.pose(this.#actor.stage.tick);
  }

  /** Where it was ahead of the last tick, if it has travelled from there. */
  #came(to: Pose): Transform | undefined {
    const before = this.#before;
    return before?.tick === this.#actor.stage.tick - 1 && leadsTo(before, to) ? before.transform : undefined;
  }

  /** Returns where to draw it in this frame. */
  display(): Transform | undefined {
    return this.#locate(this.#actor.stage.clock.view, true, 0);
  }

  /** Returns where reads find it. */
  seen(): Transform | undefined {
    const { stage, movement } = this.#actor;
    const age = stage.rewound ? (stage.running?.prediction?.stepping?.view ?? stage.viewAge(stage.tick)) : 0;
    return age === 0 ? movement.world() : this.#locate(stage.present - age, false, 0);
  }

  /** Returns where it is at a moment of the interpolated timeline. What the client controls is in the present. */
  #locate(moment: number, drawn: boolean, depth: number): Transform | undefined {
    const actor = this.#actor;
    const { stage } = actor;
    let pose = this.pose();
    let { transform } = pose;
    let when = moment;
    if (actor.replica && !actor.prediction && (drawn || !actor.autonomous)) {
      when -= actor.schema.lag(stage.tickRate);
      if (when < this.since || (when < this.doubtUntil && (this.#last?.tick ?? 0) < this.since)) return undefined;
      pose = this.#at(when) ?? pose;
      transform = pose.transform;
    } else if (drawn) {
      transform = this.#came(pose)?.lerp(transform, stage.clock.ahead % 1) ?? transform;
    }
    if (drawn) transform = new Transform(this.#blended(transform.position), transform.rotation);
    if (!pose.parent) return transform;
    const parent = depth < chain ? stage.actors.get(pose.parent)?.motion : undefined;
    const anchor = parent ? parent.#locate(when, drawn, depth + 1) : undefined;
    return anchor?.compose(transform) ?? (drawn && actor.movement.adrift ? undefined : actor.movement.world());
  }

  /** Interpolates the server's states. From the newest on it returns nothing. */
  #at(when: number): Pose | undefined {
    const i = this.#poses.findIndex(({ tick }) => tick > when);
    const [pose, next] = [this.#poses[i - 1], this.#poses[i]];
    if (!pose || !next || !leadsTo(pose, next)) return pose ?? next;
    return { ...pose, transform: pose.transform.lerp(next.transform, (when - pose.tick) / (next.tick - pose.tick)) };
  }

  #blended(at: Vec3): Vec3 {
    if (!this.#blend) return at;
    const { start, length, offset, course } = this.#blend;
    const elapsed = this.#actor.stage.clock.last - start;
    const left = 1 - elapsed / length;
    if (!(left > 0)) return at;
    return course ? at.lerp(offset.add(course.scale(elapsed / 1000)), left) : at.add(offset.scale(left));
  }

  /** Starts its timeline afresh, from the newest state. */
  restart(): void {
    [this.#poses, this.#last] = [[], this.pose(this.#actor.replica?.applied.tick)];
  }

  /** Notes where the server's state for a tick has put the actor. */
  track(tick: number): void {
    const { stage, schema, prediction } = this.#actor;
    const [last, now, poses] = [this.#last, this.pose(tick), this.#poses];
    if (!last || tick <= last.tick) return;
    this.#last = now;
    const { position, rotation } = last.transform;
    const still =
      leadsTo(last, now) && position.equals(now.transform.position) && rotation.equals(now.transform.rotation);
    if (prediction || (still && poses.length === 0)) {
      poses.length = 0;
      return;
    }
    const lag = schema.lag(stage.tickRate);
    if (poses.length === 0) poses.push(last);
    if (tick - last.tick > lag + 1 + maxGap) poses.push({ ...last, tick: tick - lag - 1 });
    // A replayed step may look as far back as the client leads.
    const oldest = tick - lag - stage.leadTicks - stage.clock.delay;
    while (poses[1] && poses[1].tick < oldest) poses.shift();
    poses.push(now);
  }

  #startBlend(offset: Vec3): void {
    const { clock, smoothing } = this.#actor.stage;
    this.#blend = { start: clock.last, length: smoothing, offset };
  }

  /** Hides a jump that a correction has just given to a predicted pawn. */
  smooth(was: Pose): void {
    const now = this.pose();
    const jump = now.transform.position.sub(was.transform.position);
    if (!leadsTo(was, now)) this.#blend = undefined;
    if (!leadsTo(was, now) || jump.length() === 0) return;
    const before = this.#before;
    this.#before = before && {
      ...before,
      transform: new Transform(before.transform.position.add(jump), before.transform.rotation),
    };
    this.#startBlend(this.#blended(new Vec3()).sub(jump));
  }

  /**
   * Is called before the actor changes between the predicted timeline and the interpolated one.
   * What it returns hides that jump, at the end of the update.
   */
  switchTimeline(): () => void {
    const { movement } = this.#actor;
    const [was, teleports] = [movement.parent ? undefined : this.display(), movement.teleports];
    return () => {
      [this.#blend, this.#before] = [undefined, undefined];
      const now = movement.parent || teleports !== movement.teleports ? undefined : this.display();
      if (was && now) this.#startBlend(was.position.sub(now.position));
    };
  }

  /** Goes on from where a stand-in is shown, at half speed until the interpolated timeline has caught up. */
  takeOver(standIn: Motion): void {
    const { clock, tick, tickRate } = this.#actor.stage;
    const now = standIn.pose();
    const came = standIn.#came(now);
    const course = came ? now.transform.position.sub(came.position).scale(tickRate) : standIn.#actor.movement.velocity;
    // It has run up to the tick before the coming one, and is shown a tick behind the clock.
    const offset = now.transform.position.add(course.scale((clock.ahead - tick) / tickRate));
    this.since = 0;
    if (!now.parent)
      this.#blend = { start: clock.last, length: (2000 * (clock.ahead - clock.view)) / tickRate, offset, course };
  }
}
