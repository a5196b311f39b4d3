// Builds the page from elements and text nodes alone, so that no text can become markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | false | undefined>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) element.append(child);
  };
  add(children);
  return element;
}

export function h(tag: keyof HTMLElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function byId<E extends HTMLElement = HTMLElement>(id: string): E {
  const element = document.getElementById(id);
  if (!element) throw new Error(`index.html has no #${id}`);
  return element as E;
}

/** Gives an element new contents. It changes only what differs, so that focus, scrolling and a click in progress last. */
export function show(id: string, ...children: Child[]): void {
  mend(byId(id), h("div", {}, children));
}

function mend(old: Element, wanted: Element): void {
  const children = [...wanted.childNodes];
  while (old.childNodes.length > children.length) old.lastChild?.remove();
  children.forEach((child, i) => {
    const present = old.childNodes[i];
    if (!present) {
      old.append(child);
    } else if (present.nodeName !== child.nodeName) {
      present.replaceWith(child);
    } else if (present instanceof Element && child instanceof Element) {
      for (const name of present.getAttributeNames()) {
        if (!child.hasAttribute(name)) present.removeAttribute(name);
      }
      for (const { name, value } of child.attributes) {
        if (present.getAttribute(name) !== value) present.setAttribute(name, value);
      }
      mend(present, child);
    } else if (present.nodeValue !== child.nodeValue) {
      present.nodeValue = child.nodeValue;
    }
  });
}

export function bar(title: string, ...children: Child[]): HTMLElement {
  return h("div", { class: "bar" }, h("h2", {}, title), children);
}

/** A heading that starts with ">" is that of a column of numbers. */
export function table(headings: string[], rows: Child[]): HTMLElement {
  const cells = headings.map((text) => h("th", { class: text.startsWith(">") && "number" }, text.replace(/^>/, "")));
  return h("table", {}, h("thead", {}, h("tr", {}, cells)), h("tbody", {}, rows));
}

/** A row that follows the link in it wherever it is clicked. */
export function pick(current: boolean, ...cells: Child[]): HTMLElement {
  return h("tr", { class: "pick", "aria-current": current && "true" }, cells);
}

export const scroll = (...children: Child[]): HTMLElement => h("div", { class: "scroll" }, children);
export const figure = (...children: Child[]): HTMLElement => h("td", { class: "number" }, children);
export const dim = (...children: Child[]): HTMLElement => h("span", { class: "dim" }, children);
export const note = (...children: Child[]): HTMLElement => h("p", { class: "note" }, children);
export const empty = (...children: Child[]): HTMLElement => h("p", { class: "empty" }, children);

export function facts(...pairs: [string, Child][]): HTMLElement {
  const given = pairs.filter(([, value]) => value);
  return h("dl", {}, ...given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}
