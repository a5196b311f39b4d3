// The two teams' tables: the lobby, the break after a round, and the scoreboard during one.
import type { Scene } from "@troupe-net/client";
import { byId, h, show, table } from "../../inspector/dom.js";
import { ownProfile, profiles, standing } from "../game/scoreboard.js";
import { Phase, type Profile, type Standing, Team } from "../pb/arena.troupe.js";
import { secondsLeft } from "./hud.js";
import { named, teamClass, teamName } from "./names.js";

const waits = (phase: Phase | undefined): boolean => phase === Phase.LOBBY || phase === Phase.BREAK;

export function toggleReady(scene: Scene): void {
  const profile = ownProfile(scene);
  if (waits(standing(scene)?.phase)) profile?.setReady({ ready: !profile.state.ready });
}

/** During a round it shows only while it is wanted. */
export function renderScores(scene: Scene, wanted: boolean): void {
  const now = standing(scene);
  const [panel, button] = [byId("scores"), byId("ready")];
  const asked = !panel.hidden && !button.hidden;
  panel.hidden = now?.phase === Phase.PLAYING && !wanted;
  button.hidden = !waits(now?.phase);
  if (panel.hidden) return;
  if (!asked) button.focus();
  const ready = ownProfile(scene)?.state.ready;
  show("heading", heading(now));
  show("teams", now && [Team.RED, Team.BLUE].map((team) => roster(scene, now, team)));
  show("ready", ready ? "Not ready after all" : "I'm ready");
  button.className = ready ? "quiet" : "";
  show("next", waits(now?.phase) && outlook(scene, now?.phase));
}

function heading(now: Standing | undefined): string {
  switch (now?.phase) {
    case Phase.LOBBY:
      return "Lobby";
    case Phase.PLAYING:
      return `Round ${now.round}`;
    case Phase.BREAK: {
      const { redKills: red, blueKills: blue, round } = now;
      const winner = teamName(red > blue ? Team.RED : Team.BLUE);
      const score = `${Math.max(red, blue)} to ${Math.min(red, blue)}`;
      return red === blue ? `Round ${round} is a draw` : `${winner} wins round ${round}, ${score}`;
    }
    case Phase.HALTED:
      return "The host has stopped play";
    default:
      return "Loading the round…";
  }
}

function outlook(scene: Scene, phase: Phase | undefined): string {
  const left = secondsLeft(scene);
  if (left !== undefined) return `Starting in ${Math.max(left, 1)}…`;
  if (phase === Phase.BREAK) return "The next round starts shortly, or as soon as everybody is ready.";
  return "The round starts when everybody is ready. Another tab is another player.";
}

function roster(scene: Scene, now: Standing, team: Team): HTMLElement {
  const scored = now.phase !== Phase.LOBBY;
  const wins = team === Team.RED ? now.redWins : now.blueWins;
  const row = (p: Profile) => {
    const own = p.player === scene.player.id;
    const status = p.away ? "away" : !waits(now.phase) ? "" : p.ready ? "ready" : "not ready";
    const figures = scored ? [p.round?.kills, p.round?.deaths] : [];
    return h(
      "tr",
      { class: own && "own" },
      h("td", {}, named(p), own && h("small", {}, " you")),
      h("td", { class: status === "ready" ? "status on" : "status" }, status),
      figures.map((n) => h("td", { class: "number" }, `${n ?? 0}`)),
    );
  };
  const title = scored ? `${teamName(team)} · ${wins} won` : `${teamName(team)} team`;
  const rows = profiles(scene).filter((p) => p.team === team);
  return h(
    "div",
    { class: teamClass(team) },
    table([title, "", ...(scored ? [">Kills", ">Deaths"] : [])], rows.map(row)),
  );
}
