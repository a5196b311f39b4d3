import type { Actor, Explanation, Named, Property } from "./api.js";
import { type Child, dim, facts, h, note, table } from "./dom.js";
import { count, short } from "./format.js";
import { here, link } from "./place.js";

const actorLink = (a: Named | null): Child => a && link({ actor: a.id }, `${short(a.name)} #${a.id}`);

/** One actor, and what becomes of it on its way to the client with the given name. */
export function actorView(a: Actor, client: string, bot: boolean): Child {
  const x = a.explanation;
  const player = a.player && [
    h("bdi", {}, a.player.name || `player ${a.player.id}`),
    bot ? dim(" bot") : a.player.id !== here().player && [" · ", link({ player: a.player.id }, "view as this client")],
  ];
  return [
    h("h3", { title: a.class }, short(a.class), dim(` #${a.id}`)),
    verdict(x, client),
    facts(
      ["Owner", actorLink(a.owner) ?? dim("none")],
      ["Player", player ?? dim("none")],
      ["Attached to", actorLink(a.parent)],
      [
        "Role",
        ["authority on the server", x?.role && `, ${x.role} on this client`, x?.has && x.owned && ", which owns it"],
      ],
      ["Replication", [a.replication, a.range > 0 && `, within ${a.range} m`]],
      ["Clients", `${count(a.clients)} ${a.clients === 1 ? "has" : "have"} it`],
    ),
    table(
      ["Property", "Value on the server", ...(x?.has ? ["To this client"] : [])],
      a.properties.map((p) => propertyRow(p, x)),
    ),
    a.omitted > 0 && note(`${count(a.omitted)} more properties are left out.`),
  ];
}

function verdict(x: Explanation | null, client: string): Child {
  if (!x)
    return h("p", { class: "verdict dim" }, "Choose a player to learn whether its client has this actor, and why.");
  const has = !x.has ? "does not have it" : x.arrived ? "has it" : "is still being sent it";
  const kind = `verdict ${x.has ? "yes" : "no"}`;
  return h("p", { class: kind }, h("b", {}, h("bdi", {}, client), ` ${has}`), `: ${x.why}.`);
}

function propertyRow(p: Property, x: Explanation | null): Child {
  const status = p.status === "waiting" && x?.arrived ? "waiting for" : p.status;
  const name = p.component ? `${short(p.component)}[${p.key}].${p.name}` : p.name;
  return h(
    "tr",
    {},
    h("td", {}, name, p.condition && !(x?.has && p.why === p.condition) && h("small", {}, p.condition)),
    h("td", { class: "value" }, p.ref ? link({ actor: p.ref }, p.value) : p.value),
    x?.has && h("td", { class: p.status }, status, p.why && h("small", {}, p.why)),
  );
}
