import { h, show } from "../../inspector/dom.js";
import { type Kill, Weapon } from "../pb/arena.troupe.js";
import { named } from "./names.js";

/** How many kills are listed, and for how many milliseconds. */
const [most, lasts] = [5, 8000];

/** The kill feed. */
export class Feed {
  #recent: { kill: Kill; until: number }[] = [];

  add(kill: Kill): void {
    this.#recent = [...this.#recent, { kill, until: performance.now() + lasts }].slice(-most);
  }

  /** Returns who has lately killed a player. */
  killerOf(player: bigint): Kill["killer"] {
    return this.#recent.findLast(({ kill }) => kill.victim?.player === player)?.kill.killer;
  }

  render(me: bigint, now: number): void {
    this.#recent = this.#recent.filter(({ until }) => now < until);
    const rows = this.#recent.map(({ kill: { killer, victim, weapon } }) => {
      const own = killer?.player === me || victim?.player === me;
      const verb = weapon === Weapon.LAUNCHER ? " blew up " : " shot ";
      return h("li", { class: own && "own" }, named(killer), h("span", {}, verb), named(victim));
    });
    show("feed", rows);
  }
}
