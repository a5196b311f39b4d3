import type { Match, Matches, Status } from "./api.js";
import { type Child, dim, empty, facts, figure, h, note, pick, table } from "./dom.js";
import { age, count, milliseconds, percent, rate } from "./format.js";
import { href, link } from "./place.js";
import { bandwidth, type Measure, peak, plot, tickTime } from "./plot.js";

/** The list of a host's matches. */
export function matchesView(page: Matches): Child {
  if (page.running === 0) return empty("No match is running. One appears here as soon as it starts.");
  if (page.found === 0) return empty("No match has this player, id, game or pool.");
  const end = page.offset + page.matches.length;
  return [
    table(
      ["Match", "Game", ">Age", ">Clients", ">Actors", "", ">Tick time", "", ">Bandwidth"],
      page.matches.map(matchRow),
    ),
    note(
      `${count(page.offset + 1)} to ${count(end)} of ${count(page.found)}, oldest first. `,
      `The host has ${percent(page.headroom)} of its capacity free. Plots start when you look, and grow to a minute.`,
      page.offset > 0 && link({ offset: Math.max(page.offset - page.size, 0) }, "← Older"),
      end < page.found && link({ offset: end }, "Newer →"),
    ),
  ];
}

function matchRow(m: Match): Child {
  const measured = (measure: Measure, unit: (n: number) => string) => [
    h("td", {}, plot(measure, m.samples)),
    figure(readings(measure, m, unit).map((reading) => h("div", {}, reading))),
  ];
  return pick(
    false,
    h("td", {}, h("a", { href: href({ match: m.id }, {}) }, h("code", {}, m.id.slice(0, 8)))),
    h("td", { class: "clip" }, m.game || dim("unnamed"), m.pool && dim(` in ${m.pool}`)),
    [age(m.started), count(m.connections), count(m.actors)].map((text) => figure(text)),
    measured(tickTime, milliseconds),
    measured(bandwidth, rate),
  );
}

function readings(measure: Measure, m: Match, unit: (n: number) => string): Child[] {
  const last = m.samples.at(-1);
  return measure.series.map(({ key, name, colour }) =>
    h("span", { class: colour }, `${last ? unit(last[key]) : "…"} ${name}`),
  );
}

/** The figures and plots at the top of one match. */
export function vitalsView(s: Status): Child {
  const card = (measure: Measure, unit: (n: number) => string) => {
    const scale = dim(`peak ${unit(peak(measure, s.samples))} in ${s.samples.length} s`);
    const title = h("p", {}, h("b", {}, measure.title), scale);
    return h("div", { class: "card" }, title, plot(measure, s.samples), h("p", {}, readings(measure, s, unit)));
  };
  const about = facts(
    ["Game", [s.game || "unnamed", s.level && `, level ${s.level}`]],
    ["Age", age(s.started)],
    ["Tick", `${count(s.tick)}, at ${s.tick_rate} Hz`],
    ["Size", `${count(s.actors)} actors, ${count(s.connections)} connected`],
  );
  return [h("div", { class: "card" }, about), card(tickTime, milliseconds), card(bandwidth, rate)];
}
