import * as gameplaypb from "../pb/gameplay.troupe.js";
import * as troupepb from "../pb/troupe.troupe.js";
import { ClassSchema } from "../schema/class.js";
import type { Behaviour } from "./behaviour.js";

/** A class of the schema, joined to a behaviour. A generated function such as HeroClass returns one. */
export interface Class {
  readonly schema: ClassSchema;
  readonly construct: () => Behaviour;
}

/** The classes of a client, by name. Any number of clients can share it. */
export type Game = ReadonlyMap<string, Class>;

/**
 * Returns the game of some classes, of which a later one replaces an earlier one of the same name.
 * It also has those of troupe.proto and gameplay.proto, with behaviours that only hold their state.
 *
 *     const game = newGame(pb.classes, pb.HeroClass(() => new Hero()));
 */
export function newGame(...parts: readonly (Class | readonly Class[])[]): Game {
  const game = new Map<string, Class>();
  for (const given of [troupepb.classes, gameplaypb.classes, ...parts].flat()) {
    if (!(given?.schema instanceof ClassSchema) || typeof given.construct !== "function") {
      throw new TypeError(
        "newGame was given no class; give it a generated file's classes, or HeroClass(() => new Hero())",
      );
    }
    game.delete(given.schema.name); // The last game instance is the game's.
    game.set(given.schema.name, given);
  }
  for (const { schema } of game.values()) {
    const lacking = schema.spec.components?.find((name) => !game.has(name));
    if (lacking)
      throw new Error(`${schema.name} has the component ${lacking}; give newGame the classes of its file too`);
  }
  return game;
}
