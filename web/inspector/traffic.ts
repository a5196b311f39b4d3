import type { Row, Traffic } from "./api.js";
import { bar, type Child, dim, empty, figure, h, note, scroll, table } from "./dom.js";
import { bytes, duration, percent, rate, short } from "./format.js";
import { here, href, type Place } from "./place.js";

/** Over how many seconds rates are taken. */
const rateSeconds = 5;

interface Sum {
  label: Child;
  bits: number;
  /** What it had come to at the start of the rate's seconds. */
  before: number;
}

/** The bytes of one match or client. It keeps the last few counts, to make rates of them. */
export class Ledger {
  #counts: Traffic[] = [];

  add(traffic: Traffic): void {
    const total = (t: Traffic) => t.rows.reduce((sum, row) => sum + row.bits, 0);
    // A count starts again after a rest, and with a new connection.
    const continued = (t: Traffic) => t.seconds < traffic.seconds && total(t) <= total(traffic);
    const recent = this.#counts.filter((t) => continued(t) && t.seconds > traffic.seconds - rateSeconds - 1);
    this.#counts = [...recent, traffic];
  }

  /** client is the name of the chosen one, if any. */
  view(client: string): Child {
    const { by, direction } = here();
    const [first, last] = [this.#counts[0], this.#counts.at(-1)];
    if (!first || !last) return [];
    const up = direction === "up";
    const sums = summed(first, last, up, by);
    const seconds = last.seconds - first.seconds;
    const all = (of: (s: Sum) => number) => sums.reduce((total, s) => total + of(s), 0);
    const whole = last.rows.reduce((total, row) => total + (row.up === up ? row.bits : 0), 0);
    const row = (s: Sum) =>
      h(
        "tr",
        {},
        h("td", { class: "clip" }, s.label),
        figure(seconds > 0 ? rate(Math.max(s.bits - s.before, 0) / 8 / seconds) : "…"),
        figure(bytes(s.bits / 8)),
        figure(h("meter", { value: s.bits / whole }), h("span", { class: "share" }, percent(s.bits / whole))),
      );
    const label = h("b", {}, `${up ? "From" : "To"} `, h("bdi", {}, client || "all clients"));
    const total = { label, bits: all((s) => s.bits), before: all((s) => s.before) };
    const headings = ["Spent on", ">Now", `>In ${duration(last.seconds)}`, ">Share"];
    return [
      bar(
        "Bytes",
        tabs("by", { "": "All", class: "Classes", property: "Properties", call: "Calls" }),
        tabs("direction", { "": "Sent", up: "Received" }),
      ),
      scroll(sums.length > 0 ? table(headings, [total, ...sums].map(row)) : empty("None since you began to look.")),
      last.rows.some((r) => r.name === "not decoded" && r.kind === "other") &&
        note("The match sends more than the inspector decodes. Choose a player to see all of its bytes."),
    ];
  }
}

function summed(first: Traffic, last: Traffic, up: boolean, by: string): Sum[] {
  const sums = new Map<string, Sum>();
  const add = (rows: Row[], field: "bits" | "before") => {
    for (const row of rows) {
      if (row.up !== up || ((by === "property" || by === "call") && row.kind !== by)) continue;
      const key = by === "class" ? row.class : `${row.class} ${row.kind} ${row.name}`;
      const sum = sums.get(key) ?? { label: labelOf(row, by), bits: 0, before: 0 };
      sum[field] += row.bits;
      sums.set(key, sum);
    }
  };
  add(last.rows, "bits");
  add(first.rows, "before");
  return [...sums.values()].filter((s) => s.bits > 0).sort((a, b) => b.bits - a.bits);
}

function labelOf(row: Row, by: string): Child {
  if (by === "class") return short(row.class) || dim("no class: packet headers and the like");
  if (row.kind === "other" || row.kind === "input") return [short(row.class), dim(` ${row.name}`)];
  return [`${short(row.class)}.${row.name}`, dim(` ${row.kind}`)];
}

function tabs(key: keyof Place, names: Record<string, string>): Child {
  const tab = ([value, name]: [string, string]) =>
    h("a", { href: href({ [key]: value }), "aria-current": here()[key] === value && "true" }, name);
  return h("div", { class: "tabs" }, Object.entries(names).map(tab));
}
