/** What an element may hold. A string always becomes text, never markup. Nothing is added for the rest. */
export type Child = Node | string | false | null | undefined;

/** An element's own properties, such as `className` and `onclick`, and attributes with a dash in their name. */
export type Props<E extends HTMLElement> = Partial<Omit<E, "style" | "innerHTML" | "outerHTML">> & {
  [attribute: `${string}-${string}`]: string | undefined;
};

/** Makes an element: `el("button", { onclick: save, "aria-label": "Save" }, "OK")`. */
export function el<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  props: Props<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  // The children come first, because a `select` takes only a value that one of its options has.
  element.append(...children.filter((child): child is Node | string => Boolean(child)));
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined) continue;
    if (name.includes("-")) element.setAttribute(name, String(value));
    else Reflect.set(element, name, value);
  }
  return element;
}

/** Makes these an element's children, and moves as few as it can: one that moves loses its focus and its click. */
export function arrange(parent: Element, children: readonly Element[]): void {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Leaves the page alone if the text is there already, so that it can be called in every frame. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Whether keys that are pressed in `target` are text or move a value, and so are not for the game. */
export function takesKeys(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches("input:not([type=checkbox]), select, textarea");
}

/** Has the browser save a file. */
export function download(name: string, file: Blob): void {
  const href = URL.createObjectURL(file);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
