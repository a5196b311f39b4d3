import { h } from "../../inspector/dom.js";
import { Team } from "../pb/arena.troupe.js";

export const teamName = (team: Team | undefined): string => (team === Team.RED ? "Red" : "Blue");
export const teamClass = (team: Team | undefined): string => teamName(team).toLowerCase();

/** Shows a nickname in its team's colour. A player wrote it, so it only ever becomes a text node. */
export function named(who: { nickname: string; team: Team } | undefined): HTMLElement {
  return h("bdi", { class: `name ${teamClass(who?.team)}` }, who?.nickname || "Somebody");
}
