import type { Player, Status } from "./api.js";
import { bar, type Child, dim, figure, h, note, pick, scroll, table } from "./dom.js";
import { bytes, count, percent } from "./format.js";
import { here, link } from "./place.js";

export function nameOf(status: Status | undefined, id: number): string {
  return status?.players.find((p) => p.player_id === id)?.player || `player ${id}`;
}

const connected = (p: Player) => p.state !== "bot" && p.state !== "away";

/** The players, of whom one can be chosen. A bot has no client, so its row leads to its pawn. */
export function playersView(s: Status): Child {
  const chosen = here().player;
  const rows = s.players.map((p) => {
    const name = h("bdi", {}, p.player || `player ${p.player_id}`);
    return pick(
      p.player_id === chosen,
      h(
        "td",
        { class: "clip", title: p.player },
        link(p.state === "bot" ? { actor: p.pawn } : { player: p.player_id }, name),
        p.state !== "playing" && dim(` ${p.state}`),
      ),
      figure(connected(p) && `${Math.round(p.round_trip_ms)} ms`),
      figure(connected(p) && percent(p.loss)),
    );
  });
  const server = pick(chosen === 0, h("td", { colspan: 3 }, link({ player: 0 }, "The server"), dim(" sees all")));
  const client = s.players.find((p) => p.player_id === chosen && connected(p));
  return [
    bar("View as"),
    scroll(table(["Player", ">Round trip", ">Loss"], [server, rows])),
    s.players.length < s.player_count &&
      note(`${count(s.players.length)} of ${count(s.player_count)}. To choose another, click its pawn on the map.`),
    client &&
      note(
        `Queued for this client: ${count(client.waiting_updates)} updates, `,
        `${bytes(client.reliable_bytes)} of reliable messages.`,
      ),
  ];
}
