import type { Class, MatchMap, Status } from "./api.js";
import { bar, type Child, dim, figure, h, note, pick, scroll, table } from "./dom.js";
import { count, short } from "./format.js";
import { here, link } from "./place.js";
import { nameOf } from "./players.js";

/** How many actors of a class are listed. */
const listed = 100;

/** Returns the name of each class's colour in the style sheet. Pawns get the first ones. */
export function colours(classes: Class[]): string[] {
  const placed = classes.filter((c) => c.placed).sort((a, b) => Number(b.pawn) - Number(a.pawn));
  return classes.map((c) => (c.placed ? `c${placed.indexOf(c) % 8}` : "dim"));
}

/** The classes that were met, with the actors of the one that is opened. */
export function classesView(map: MatchMap, met: Set<string>, status: Status | undefined): Child {
  const place = here();
  const client = map.eyes.length > 0;
  const palette = colours(map.classes);
  const rows = map.classes.map((c, index) => {
    const open = c.name === place.class;
    const swatch = h("span", { class: `swatch ${palette[index]}` }, c.placed && "●");
    return (
      met.has(c.name) && [
        pick(
          false,
          h(
            "td",
            { class: "clip", title: c.name },
            swatch,
            link({ class: open ? "" : c.name }, short(c.name)),
            dim(open ? " ▾" : " ▸"),
          ),
          figure(count(c.count)),
          client && figure(map.sampled && "≈", count(c.seen)),
        ),
        open && actorRows(map, index, status),
      ]
    );
  });
  return [bar("Actors"), scroll(table(["Class", ">Server", ...(client ? [">Client"] : [])], rows))];
}

function actorRows(map: MatchMap, index: number, status: Status | undefined): Child {
  const client = map.eyes.length > 0;
  const chosen = here().actor;
  const dots = map.dots.filter((d) => d.class === index).slice(0, listed);
  const more = (map.classes[index]?.count ?? 0) - dots.length;
  return [
    dots.map((d) =>
      pick(
        d.id === chosen,
        h(
          "td",
          { class: "clip", colspan: 2 },
          h("span", { class: "swatch" }),
          link({ actor: d.id }, `#${d.id}`),
          d.player !== undefined && dim(` of ${nameOf(status, d.player)}`),
        ),
        client && figure(d.seen ? h("span", { class: "good" }, "has") : dim("lacks")),
      ),
    ),
    more > 0 &&
      h("tr", {}, h("td", { colspan: 3 }, note(`${count(more)} more. Move the map to them, or go to an id.`))),
  ];
}
