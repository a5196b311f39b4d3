// The ground that rounds are played on, from the file that the server reads.
import { Boxes, type Rotation, Vec3 } from "@troupe-net/client";
import file from "../../../examples/arena/map.json" with { type: "json" };

export const heroRadius = 0.75;
const wallHeight = 3;

export const walls = file.walls.map(({ min, max }) => ({ min: Vec3.of(min), max: Vec3.of({ ...max, z: wallHeight }) }));
export const pads = file.pads;
export const collider = new Boxes({ solids: walls, radius: heroRadius });

/** Returns how far a ray gets in a direction of length 1, up to a distance. */
export function clearFor(from: Vec3, direction: Vec3, distance: number): number {
  return distance * collider.trace(from, from.add(direction.scale(distance)));
}

/** Returns the direction in which something faces. */
export const forward = (rotation: Rotation): Vec3 => rotation.apply(new Vec3(1));

/** Is the reverse of forward. */
export const yawOf = ({ x, y }: Vec3): number => (Math.atan2(y, x) * 180) / Math.PI;
