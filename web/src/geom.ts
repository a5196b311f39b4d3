// Lengths are in metres, angles are in degrees, and Z is up. Sums and products keep the order of
// those in Go's package geom, so that a step gives the same bits on both sides.

/** Anything with the coordinates of a {@link Vec3}, such as a property of type troupe.Vec3. */
export interface Point {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** A point or a direction. It never changes. */
export class Vec3 implements Point {
  readonly x: number;
  readonly y: number;
  readonly z: number;

  constructor(x = 0, y = 0, z = 0) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  /** Returns the vector in a property or an argument. What that lacks is zero. */
  static of(v: Partial<Point> | undefined): Vec3 {
    return new Vec3(v?.x, v?.y, v?.z);
  }

  add(w: Point): Vec3 {
    return new Vec3(this.x + w.x, this.y + w.y, this.z + w.z);
  }

  sub(w: Point): Vec3 {
    return new Vec3(this.x - w.x, this.y - w.y, this.z - w.z);
  }

  scale(k: number): Vec3 {
    return new Vec3(this.x * k, this.y * k, this.z * k);
  }

  dot(w: Point): number {
    return this.x * w.x + this.y * w.y + this.z * w.z;
  }

  length(): number {
    return Math.sqrt(this.dot(this));
  }

  /** Returns it with a length of 1, or zero if it is zero. */
  normalized(): Vec3 {
    const length = this.length();
    return length > 0 ? this.scale(1 / length) : new Vec3();
  }

  /** Returns the point that lies a distance on the way to w, or w if that is nearer. */
  towards(w: Point, distance: number): Vec3 {
    const whole = this.distance(w);
    return whole > distance ? this.lerp(w, distance / whole) : Vec3.of(w);
  }

  distance(w: Point): number {
    return this.sub(w).length();
  }

  distanceSquared(w: Point): number {
    const d = this.sub(w);
    return d.dot(d);
  }

  /** Returns the point that lies a share of the way to w. */
  lerp(w: Point, share: number): Vec3 {
    return this.add(Vec3.of(w).sub(this).scale(share));
  }

  equals(w: Point): boolean {
    return this.x === w.x && this.y === w.y && this.z === w.z;
  }
}

/** Anything with the angles of a {@link Rotation}. */
export interface Angles {
  readonly yaw: number;
  readonly pitch: number;
  readonly roll: number;
}

/** Turns by roll about X, then by pitch about Y, then by yaw about Z. Yaw 0 faces +X, and yaw 90 faces +Y. */
export class Rotation implements Angles {
  readonly yaw: number;
  readonly pitch: number;
  readonly roll: number;

  constructor(yaw = 0, pitch = 0, roll = 0) {
    this.yaw = yaw;
    this.pitch = pitch;
    this.roll = roll;
  }

  /** Returns the rotation with some angles. Those that are missing are zero. */
  static of(r: Partial<Angles> | undefined): Rotation {
    return new Rotation(r?.yaw, r?.pitch, r?.roll);
  }

  /** Returns v, rotated. */
  apply(v: Point): Vec3 {
    let { x, y, z } = v;
    [y, z] = turn(y, z, this.roll);
    [z, x] = turn(z, x, this.pitch);
    [x, y] = turn(x, y, this.yaw);
    return new Vec3(x, y, z);
  }

  equals(r: Angles): boolean {
    return this.yaw === r.yaw && this.pitch === r.pitch && this.roll === r.roll;
  }
}

/** A place and a facing. */
export class Transform {
  readonly position: Vec3;
  readonly rotation: Rotation;

  constructor(position = new Vec3(), rotation = new Rotation()) {
    this.position = position;
    this.rotation = rotation;
  }

  /** Returns where something is that lies at an offset relative to this. */
  compose(offset: Transform): Transform {
    const r = this.rotation;
    const first = offset.rotation;
    const rotation =
      r.pitch === 0 && r.roll === 0
        ? new Rotation(wrap(first.yaw + r.yaw), first.pitch, first.roll)
        : rotationOf((v) => r.apply(first.apply(v)));
    return new Transform(this.position.add(r.apply(offset.position)), rotation);
  }

  /** Reverses compose: it returns where u lies relative to this. */
  offset(u: Transform): Transform {
    const rotation = rotationOf((v) => undo(this.rotation, u.rotation.apply(v)));
    return new Transform(undo(this.rotation, u.position.sub(this.position)), rotation);
  }

  /** Returns what lies a share of the way to u. Each angle turns the short way. */
  lerp(u: Transform, share: number): Transform {
    const angle = (name: keyof Angles) => {
      const from = this.rotation[name];
      const by = u.rotation[name] - from;
      return by === 0 ? from : wrap(from + (by - 360 * Math.round(by / 360)) * share);
    };
    return new Transform(
      this.position.lerp(u.position, share),
      new Rotation(angle("yaw"), angle("pitch"), angle("roll")),
    );
  }
}

const radians = Math.PI / 180;

function turn(a: number, b: number, degrees: number): [number, number] {
  const sin = Math.sin(degrees * radians);
  const cos = Math.cos(degrees * radians);
  return [a * cos - b * sin, a * sin + b * cos];
}

function undo(r: Rotation, v: Vec3): Vec3 {
  return new Rotation(0, 0, -r.roll).apply(new Rotation(0, -r.pitch).apply(new Rotation(-r.yaw).apply(v)));
}

/** Returns the angles of a function that rotates. */
function rotationOf(rotate: (v: Vec3) => Vec3): Rotation {
  const [x, y, z] = [rotate(new Vec3(1)), rotate(new Vec3(0, 1)), rotate(new Vec3(0, 0, 1))];
  const level = Math.hypot(x.x, x.y);
  const upright = level < 1e-9; // Facing straight up or down, yaw and roll are one axis.
  const yaw = upright ? Math.atan2(-y.x, y.y) : Math.atan2(x.y, x.x);
  const roll = upright ? 0 : Math.atan2(y.z, z.z);
  return new Rotation(wrap(yaw / radians), wrap(Math.atan2(-x.z, level) / radians), wrap(roll / radians));
}

function wrap(degrees: number): number {
  return degrees - 360 * Math.floor(degrees / 360);
}
