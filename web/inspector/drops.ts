import type { Entry, Status } from "./api.js";
import { bar, type Child, dim, empty, figure, h, note, scroll, table } from "./dom.js";
import { count, duration, short } from "./format.js";

/** What the server has dropped or refused, for any client. */
export function dropsView(s: Status): Child {
  const totals = Object.entries(s.drops).sort(([, a], [, b]) => b - a);
  // Cases that keep happening would otherwise swap places at each look.
  const order = (e: Entry) => (e.ago < 5 ? 0 : e.ago);
  const key = (e: Entry) => `${e.reason} ${e.class} ${e.member}`;
  const recent = s.recent.toSorted(
    (a, b) => Number(a.routine) - Number(b.routine) || order(a) - order(b) || key(a).localeCompare(key(b)),
  );
  return [
    bar("Drops", dim("by the server, for any client")),
    scroll(
      recent.length > 0
        ? table(["Reason", "What", ">Times", ">Last"], recent.map(entryRow))
        : empty("Nothing was dropped since you began to look."),
    ),
    totals.length > 0 && note("In the whole match: ", totals.map(([reason, n]) => `${reason} ${count(n)}`).join(", ")),
  ];
}

function entryRow(e: Entry): Child {
  const subject = [short(e.class), e.member].filter(Boolean).join(".");
  return h(
    "tr",
    {},
    h("td", {}, h("code", { class: !e.routine && "waiting" }, e.reason), e.routine && h("small", {}, "ordinary play")),
    h(
      "td",
      { title: e.fix },
      subject && [h("b", {}, subject), ": "],
      e.event,
      e.detail && ` (${e.detail})`,
      e.fix && !e.routine && h("div", { class: "dim" }, `Fix: ${e.fix}`),
    ),
    figure(count(e.count)),
    figure(`${duration(e.ago)} ago`),
  );
}
