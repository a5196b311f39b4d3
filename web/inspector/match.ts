import { actorView } from "./actor.js";
import { type Actor, type MatchMap, Refusal, type Status } from "./api.js";
import { classesView } from "./classes.js";
import { empty, h, note, show } from "./dom.js";
import { dropsView } from "./drops.js";
import type { MapView } from "./map.js";
import { vitalsView } from "./matches.js";
import { here } from "./place.js";
import { nameOf, playersView } from "./players.js";
import { Ledger } from "./traffic.js";

export type Ask = <T>(path: string, query: Record<string, string | number>) => Promise<T>;

/** The screen of one match. It keeps the last answers, which it draws again when a choice changes. */
export class MatchScreen {
  readonly #map: MapView;
  #place = { match: "", player: 0, actor: 0 };
  #ledger = new Ledger();
  /** The classes that have had actors. They stay listed, so that rows do not jump. */
  readonly #met = new Set<string>();
  #status: Status | undefined;
  #survey: MatchMap | undefined;
  #actor: Actor | undefined;
  /** Says that the chosen actor is not in the match. */
  #gone = false;

  constructor(map: MapView) {
    this.#map = map;
  }

  /** Forgets what does not hold for the present choices, and says whether the client or the actor is another. */
  follow(): { client: boolean; actor: boolean } {
    const [was, place] = [this.#place, here()];
    const moved = place.match !== was.match;
    const client = moved || place.player !== was.player;
    const actor = client || place.actor !== was.actor;
    this.#place = place;
    if (moved) {
      this.#status = this.#survey = undefined;
      this.#met.clear();
      this.#map.camera.reset();
    }
    if (client) this.#ledger = new Ledger();
    if (actor) {
      this.#actor = undefined;
      this.#gone = false;
    }
    this.#showStatus();
    this.#showMap();
    this.#showActor();
    return { client, actor };
  }

  /** A map of a large match costs the host more, and so is asked for less often. */
  get mapIntervalMs(): number {
    return 100 + Math.min((this.#status?.actors ?? 0) / 100, 1000);
  }

  async askStatus(ask: Ask): Promise<void> {
    const status = await ask<Status>(`matches/${this.#place.match}`, { player_id: this.#place.player });
    if (status.level !== this.#status?.level) this.#map.camera.reset();
    this.#status = status;
    this.#ledger.add(status.traffic);
    this.#showStatus();
    this.#showMap();
    this.#showActor();
  }

  async askMap(ask: Ask): Promise<void> {
    const { match, player } = this.#place;
    this.#survey = await ask<MatchMap>(`matches/${match}/map`, { player_id: player, ...this.#map.camera.query });
    for (const c of this.#survey.classes) if (c.count > 0) this.#met.add(c.name);
    this.#showMap();
  }

  async askActor(ask: Ask): Promise<void> {
    const { match, player, actor } = this.#place;
    try {
      this.#actor = await ask<Actor>(`matches/${match}/actor`, { player_id: player, actor });
      this.#gone = false;
    } catch (error) {
      if (!(error instanceof Refusal && error.reason === "no_actor")) throw error;
      this.#gone = true;
    }
    this.#showActor();
    this.#showMap();
  }

  /** Says that there is something to show of the match. */
  get seen(): boolean {
    return this.#status !== undefined;
  }

  get #client(): string {
    return this.#place.player ? nameOf(this.#status, this.#place.player) : "";
  }

  #showStatus(): void {
    const status = this.#status;
    show("vitals", status && vitalsView(status));
    show("clients", status && playersView(status));
    show("drops", status && dropsView(status));
    show("traffic", this.#ledger.view(this.#client));
  }

  #showMap(): void {
    const [map, status] = [this.#survey, this.#status];
    show("classes", map && classesView(map, this.#met, status));
    this.#map.show(map && { map, actor: this.#gone ? undefined : this.#actor, nameOf: (id) => nameOf(status, id) });
  }

  #showActor(): void {
    const [actor, id] = [this.#actor, this.#place.actor];
    if (actor) {
      const bot = this.#status?.players.some((p) => p.player_id === actor.player?.id && p.state === "bot") ?? false;
      const ended =
        this.#gone && note(h("b", { class: "waiting" }, "This actor has ended. Here is how it was last seen."));
      show("actor", ended, actorView(actor, this.#client, bot));
    } else if (this.#gone) {
      show("actor", empty(`Actor #${id} has ended, or never existed.`));
    } else {
      show("actor", id === 0 && empty("Click an actor on the map, or open a class under Actors."));
    }
  }
}
