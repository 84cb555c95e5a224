// Changes to the page that leave alone what is already right, and so keep presses, scrolling and transitions.

/** Sets a property of an element's style, or with an empty value takes it off. */
export function setStyle(element: HTMLElement, name: string, value: string): void {
  if (element.style.getPropertyValue(name) !== value) element.style.setProperty(name, value);
}

/** Gives an element that many children, by making more or dropping the last. */
export function withChildren(parent: HTMLElement, count: number, make: (at: number) => HTMLElement) {
  while (parent.children.length > count) parent.lastElementChild!.remove();
  while (parent.children.length < count) parent.append(make(parent.children.length));
  return [...parent.children] as HTMLElement[];
}

/** Keeps an element's size in `--NAME-width` and `--NAME-height`, by which the styles keep others clear of it. */
export function publishSize(element: HTMLElement, name: string): void {
  new ResizeObserver(() => {
    // Not at once, since that may resize another that is observed, which browsers report as an error.
    requestAnimationFrame(() => {
      setStyle(document.documentElement, `--${name}-width`, `${element.offsetWidth}px`);
      setStyle(document.documentElement, `--${name}-height`, `${element.offsetHeight}px`);
    });
  }).observe(element);
}
