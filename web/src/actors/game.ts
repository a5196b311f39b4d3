import * as gameplaypb from "../pb/gameplay.troupe.js";
import * as troupepb from "../pb/troupe.troupe.js";
import { Class } from "./class.js";

/** The classes of a client. It never changes, and any number of clients can share it. */
export class Game {
  readonly #classes: ReadonlyMap<string, Class>;

  /** @internal */
  constructor(classes: ReadonlyMap<string, Class>) {
    this.#classes = classes;
  }

  /** @internal */
  get(name: string): Class | undefined {
    return this.#classes.get(name);
  }

  /** @internal They are in the order that they were given. */
  get classes(): Class[] {
    return [...this.#classes.values()];
  }
}

/**
 * Returns the game of some classes, of which a later one replaces an earlier one of the same name.
 * It also has those of troupe.proto and gameplay.proto, with behaviours that only hold their state.
 *
 *     const game = newGame(pb.classes, pb.HeroClass(() => new Hero()));
 */
export function newGame(...parts: readonly (Class | readonly Class[])[]): Game {
  const game = new Map<string, Class>();
  for (const given of [troupepb.classes, gameplaypb.classes, ...parts].flat()) {
    if (!(given instanceof Class)) {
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
  return new Game(game);
}
