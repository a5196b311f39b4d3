import { Client, type Game, openJoin, type Transport, TroupeError } from "@troupe-net/client";

export type State =
  | { readonly is: "out" }
  | { readonly is: "connecting" }
  | { readonly is: "in"; readonly client: Client }
  /** It never got in, or is out for good. */
  | { readonly is: "refused" | "ended"; readonly why: Error };

const nicknameKey = "arena.nickname";

/** Gets the tab into a match, and into another when that is over. The address may name a transport and a pool. */
export class Session {
  state: State = { is: "out" };
  readonly #game: Game;

  /** A tab that was playing before it was reloaded goes straight back in. */
  constructor(game: Game) {
    this.#game = game;
    const nickname = sessionStorage.getItem(nicknameKey);
    if (nickname !== null) void this.join(nickname);
  }

  get client(): Client | undefined {
    return this.state.is === "in" ? this.state.client : undefined;
  }

  get nickname(): string {
    return sessionStorage.getItem(nicknameKey) ?? "";
  }

  async join(nickname: string): Promise<void> {
    const query = new URLSearchParams(location.search);
    this.state = { is: "connecting" };
    try {
      const client = await Client.dial({
        game: this.#game,
        tokenSource: openJoin({ nickname, pool: query.get("pool") ?? undefined }),
        transport: (query.get("transport") || undefined) as Transport | undefined, // The client checks it.
      });
      sessionStorage.setItem(nicknameKey, nickname);
      this.state = { is: "in", client };
      void client.closed.then((why) => this.#ended(why));
    } catch (thrown) {
      this.state = { is: "refused", why: thrown instanceof Error ? thrown : new Error(String(thrown)) };
    }
  }

  leave(): void {
    this.client?.close();
  }

  #ended(why: TroupeError): void {
    if (why.reason === "match_ended") {
      void this.join(this.nickname);
      return;
    }
    // A tab that was duplicated has the same secret as its copy. Without that it is a new player.
    if (why.reason === "left" || why.reason === "replaced") sessionStorage.clear();
    this.state = why.reason === "left" ? { is: "out" } : { is: "ended", why };
  }
}

/** Says why the player is not in a match, and what to do about it. */
export function explain(why: Error): string {
  if (!(why instanceof TroupeError)) return why.message;
  switch (why.reason) {
    case "replaced":
      return "Another tab has taken this player over. Play again to be a new one.";
    case "host_stopped":
      return "The server has stopped. Start it, and play again.";
    case "timeout":
    case "disconnected":
      return `The server cannot be reached: ${why.detail || why.reason}`;
    default:
      return why.detail || why.message;
  }
}
