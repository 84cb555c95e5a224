import { type Child, download, el } from "../../src/dom";
import type { Api, Status } from "./api";
import { causeOf } from "./format";

/** One of the dashboard's pages. Only the one that is shown asks the daemon for anything. */
export interface Tab {
  element: HTMLElement;
  /** Called about once a second, and never twice at a time. A moderator gets no status. */
  refresh(status?: Status): Promise<void>;
}

export type TabMaker = (api: Api) => Tab;

export function panel(title: string, note: Child, ...children: Child[]): HTMLElement {
  const aside = typeof note === "string" ? el("span", { className: "muted" }, note) : note;
  const head = el("header", {}, el("h2", {}, title), aside);
  return el("section", { className: "panel", "aria-label": title }, head, ...children);
}

export function toolbar(...children: Child[]): HTMLElement {
  return el("div", { className: "toolbar" }, ...children);
}

export function field(label: string, control: HTMLElement): HTMLElement {
  return el("label", {}, el("span", {}, label), control);
}

export function choice(
  options: (readonly [value: string, label: string])[],
  value?: string,
): HTMLSelectElement {
  return el("select", { value }, ...options.map(([value, label]) => el("option", { value }, label)));
}

export interface SearchBox {
  element: HTMLInputElement;
  /** Whether one of the texts holds what is typed, in any letter case. */
  finds(...texts: (string | number | null | undefined)[]): boolean;
}

export function searchBox(oninput: () => void): SearchBox {
  const element = el("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput });
  return {
    element,
    finds(...texts) {
      const wanted = element.value.trim().toLowerCase();
      return texts.some((text) => `${text ?? ""}`.toLowerCase().includes(wanted));
    },
  };
}

/** Leaves text that has not changed alone, so that it stays selected. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Names and their values. */
export class Facts {
  readonly element = el("dl", { className: "facts" });
  private readonly values = new Map<string, HTMLElement>();

  set(name: string, text: string, isAlarming = false): void {
    const value = this.values.get(name) ?? el("dd");
    if (!value.parentNode) this.element.append(el("div", {}, el("dt", {}, name), value));
    this.values.set(name, value);
    value.classList.toggle("alarming", isAlarming);
    setText(value, text);
  }
}

/** Asks before an act, and stays open with the daemon's reason if that fails. */
export function confirm(title: string, verb: string, fields: Child[], act: () => Promise<void>): void {
  const problem = el("p", { className: "alarming", role: "alert" });
  const submit = el("button", { className: "primary" }, verb);
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const onsubmit = (event: Event) => {
    event.preventDefault();
    submit.disabled = true;
    act()
      .then(() => dialog.close())
      .catch((error: unknown) => (problem.textContent = causeOf(error)))
      .finally(() => (submit.disabled = false));
  };
  const dialog = el(
    "dialog",
    { className: "panel", "aria-label": title, onclose: () => dialog.remove() },
    el("form", { onsubmit }, el("h2", {}, title), ...fields, problem, toolbar(cancel, submit)),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function button(label: string, onclick: () => void): HTMLButtonElement {
  return el("button", { type: "button", onclick }, label);
}

/** A button that fetches a file and saves it. */
export function saver(label: string, name: string, fetch: () => Promise<Blob>): HTMLElement {
  const problem = el("span", { className: "alarming", role: "alert" });
  const save = button(label, () => {
    [save.disabled, problem.textContent] = [true, ""];
    fetch()
      .then((file) => download(name, file))
      .catch((error: unknown) => (problem.textContent = causeOf(error)))
      .finally(() => (save.disabled = false));
  });
  return toolbar(problem, save);
}
