// Finding and making elements. Strings only ever become text nodes, so nothing from a file is taken for markup.

export function byId<Kind extends HTMLElement = HTMLElement>(id: string, kind?: new () => Kind): Kind {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return found as Kind;
}

type Properties<Element> = Partial<Omit<Element, "innerHTML" | "outerHTML">>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Replaces the children of a list or a group. If one of its buttons had the focus, the one in its place gets it. */
export function refill(parent: HTMLElement, children: Node[]): void {
  const buttons = (): HTMLElement[] => [...parent.querySelectorAll("button")];
  const focused = buttons().findIndex((button) => button === document.activeElement);
  parent.replaceChildren(...children);
  buttons()[focused]?.focus({ preventScroll: true });
}

/** A row of a `.list`: a button with a name and a detail, and perhaps more buttons. */
export function listRow(
  name: (Node | string)[],
  detail: string,
  isCurrent: boolean,
  onclick: () => void,
  ...more: Node[]
): HTMLLIElement {
  const label = element("span", { className: "name" }, ...name);
  const properties = { className: "item", title: label.textContent, ariaCurrent: String(isCurrent), onclick };
  return element("li", {}, element("button", properties, label, element("small", {}, detail)), ...more);
}

export function download(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  // Some browsers read it only once the user has chosen a folder.
  const A_MINUTE = 60_000;
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, A_MINUTE);
}
