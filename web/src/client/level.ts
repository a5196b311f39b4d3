import type * as wire from "../pb/wire.troupe.js";
import { TroupeError, textOf } from "../reasons.js";
import type { Stage } from "./stage.js";

/** What the client knows of one visit to a level. */
export class Level {
  readonly name: string;
  /** The actors that the client has by their key, and the keys that are destroyed. */
  readonly placed = new Map<string, number>();
  readonly gone = new Set<string>();
  /** The server has said that the client is in it, on the present connection. */
  entered = false;
  /** The game state, or 0. */
  state = 0;
  readonly #stage: Stage;
  /** The destroyed keys that the game has yet to hear of. */
  readonly #untold: string[] = [];
  #loading = false;

  constructor(stage: Stage, name: string) {
    this.#stage = stage;
    this.name = name;
  }

  /** Has the game load the level, if the server waits for that. */
  enter({ epoch, load }: wire.Enter): void {
    const stage = this.#stage;
    const { gameInstance, link } = stage;
    [this.entered, this.#loading] = [true, load];
    // A slow load must not answer for a later visit.
    const loaded = () => {
      this.#loading = false;
      if (stage.level === this) link.loaded(epoch);
    };
    const failed = (thrown: unknown) => {
      if (stage.level === this) link.fail(new TroupeError("load_failed", textOf(thrown)));
    };
    if (!load) return;
    stage.run(gameInstance, () => {
      try {
        const result = gameInstance?.root.runUnguarded("loadLevel", this.name);
        if (result) Promise.resolve(result).then(loaded, failed);
        else loaded();
      } catch (thrown) {
        failed(thrown);
      }
    });
  }

  noteGone(keys: readonly string[]): void {
    for (const key of keys) {
      this.gone.add(key);
      this.#untold.push(key);
    }
  }

  /** Tells the game instance of destroyed actors, once it has their level. */
  tellGone(): void {
    const { gameInstance } = this.#stage;
    for (const key of this.#loading ? [] : this.#untold.splice(0)) {
      this.#stage.run(gameInstance, () => gameInstance?.root.run("placedDestroyed", key));
    }
  }
}
