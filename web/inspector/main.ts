// The page at /inspect of a host's admin routes.

import { Api, type Matches, Refusal } from "./api.js";
import { byId, dim, h, show } from "./dom.js";
import { MapView } from "./map.js";
import { type Ask, MatchScreen } from "./match.js";
import { matchesView } from "./matches.js";
import { here, href, takeToken } from "./place.js";
import { poll, type Question, sleep } from "./poll.js";

const screens = ["login", "list", "match", "ended"] as const;
type Screen = (typeof screens)[number];

/** Chooses the screen, and keeps asking the host for what that shows. */
class Inspector {
  readonly #api = new Api();
  readonly #match = new MatchScreen(new MapView());
  readonly #find = byId<HTMLInputElement>("find");
  #visit = new AbortController();
  #paused = false;

  constructor() {
    const [token, actor] = [byId<HTMLInputElement>("token"), byId<HTMLInputElement>("actor-id")];
    addEventListener("hashchange", () => this.go());
    byId("login").onsubmit = (event) => {
      event.preventDefault();
      [this.#api.token, token.value] = [token.value.trim(), ""];
      this.go();
    };
    byId("forget").onclick = () => {
      this.#api.token = "";
      location.reload();
    };
    byId("jump").onsubmit = (event) => {
      event.preventDefault();
      location.hash = href({ actor: Number(actor.value.replace("#", "")) });
      actor.value = "";
    };
    this.#find.oninput = () => location.replace(href({ find: this.#find.value, offset: 0 }));
    byId("pause").onclick = () => this.#pause(!this.#paused);
  }

  #pause(on: boolean): void {
    this.#paused = on;
    byId("pause").ariaPressed = String(on);
    show("pause", on ? "Resume" : "Pause");
  }

  /** Starts on the place in the address. */
  go(): void {
    this.#visit.abort();
    this.#visit = new AbortController();
    this.#api.token = takeToken() ?? this.#api.token;
    const { match, find, offset } = here();
    show("trail", match && [h("a", { href: "#" }, "Matches"), dim(" / "), h("code", {}, match)]);
    const screen = this.#match;
    const changed = screen.follow();
    if (match) {
      this.#keep("match", { intervalMs: () => 1000, urgent: changed.client }, (ask) => screen.askStatus(ask));
      this.#keep("match", { intervalMs: () => screen.mapIntervalMs, urgent: changed.client }, (ask) =>
        screen.askMap(ask),
      );
      if (here().actor)
        this.#keep("match", { intervalMs: () => 250, urgent: changed.actor }, (ask) => screen.askActor(ask));
      return;
    }
    if (document.activeElement !== this.#find) this.#find.value = find;
    this.#keep("list", { intervalMs: () => 1000, urgent: true }, async (ask) => {
      show("matches", matchesView(await ask<Matches>("matches", { find: find.trim(), offset })));
    });
  }

  #keep(screen: Screen, when: Omit<Question, "ask">, refresh: (ask: Ask) => Promise<void>): void {
    const { signal } = this.#visit;
    const ask: Ask = (path, query) => this.#api.get(path, query, signal);
    const look = async () => {
      try {
        await refresh(ask);
        if (!signal.aborted) this.#reveal(screen);
      } catch (error) {
        if (!signal.aborted) await this.#fail(error);
      }
    };
    void poll({ ...when, ask: look }, signal, () => this.#paused);
  }

  #reveal(screen: Screen): void {
    for (const id of screens) byId(id).hidden = id !== screen;
    byId("pause").hidden = screen === "login" || screen === "ended";
    byId("forget").hidden = this.#api.token === "";
    show("notice");
  }

  async #fail(error: unknown): Promise<void> {
    const status = error instanceof Refusal ? error.status : 0;
    if (status === 401) {
      this.#visit.abort();
      show("refusal", this.#api.token && "The host does not take that token.");
      this.#api.token = "";
      this.#pause(false);
      this.#reveal("login");
      byId("token").focus();
    } else if (status === 410 || (error instanceof Refusal && error.reason === "no_match")) {
      this.#visit.abort();
      if (this.#match.seen) show("notice", "The match has ended. Here is how it was last seen.");
      else this.#reveal("ended");
    } else {
      show(
        "notice",
        status ? `The host refused: ${(error as Refusal).message}` : "The host does not answer. Trying again.",
      );
      await sleep(1000);
    }
  }
}

new Inspector().go();
