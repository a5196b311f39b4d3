// What is chosen lives in the address's fragment, so that links, reloads and the back button work.

import { type Child, h } from "./dom.js";

export interface Place {
  find: string;
  offset: number;
  match: string;
  player: number;
  actor: number;
  /** The class whose actors are listed. */
  class: string;
  /** How the bytes are grouped, and "up" for those from clients. */
  by: string;
  direction: string;
}

export function here(): Place {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const text = (name: keyof Place) => fragment.get(name) ?? "";
  const whole = (name: keyof Place) => (/^\d+$/.test(text(name)) ? Math.min(Number(text(name)), 2 ** 53) : 0);
  return {
    find: text("find"),
    offset: whole("offset"),
    match: text("match").replace(/\W/g, "_"), // It becomes part of a path.
    player: whole("player"),
    actor: whole("actor"),
    class: text("class"),
    by: text("by"),
    direction: text("direction"),
  };
}

export function href(change: Partial<Place>, from: Partial<Place> = here()): string {
  const set = Object.entries({ ...from, ...change }).filter(([, value]) => value);
  return `#${new URLSearchParams(set.map(([name, value]) => [name, String(value)]))}`;
}

export const link = (change: Partial<Place>, ...children: Child[]): HTMLElement =>
  h("a", { href: href(change) }, children);

/** Returns the token of an address that ends in #token=…, and takes it out of the address. */
export function takeToken(): string | undefined {
  const token = /[#&]token=([^&]*)/.exec(location.hash)?.[1];
  if (token === undefined) return undefined;
  history.replaceState(null, "", href({}));
  return new URLSearchParams(`t=${token.replaceAll("+", "%2B")}`).get("t") ?? "";
}
