import { el } from "../../../src/dom";
import type { Api, Status } from "../api";
import { moment } from "../format";
import { choice, panel, searchBox, setText, type Tab, toolbar } from "../widgets";

/** As many as the daemon keeps. */
const MAX_LINES = 1500;

interface Line {
  number: number;
  time: string;
  level: string;
  target: string;
  message: string;
  fields: Record<string, unknown>;
}

const FILTERS: Record<string, (line: DOMStringMap) => boolean> = {
  all: () => true,
  warnings: ({ level }) => level === "warn" || level === "error",
  scripts: ({ target }) => target === "script",
  daemon: ({ target }) => target !== "script",
};

export function logs(api: Api): Tab {
  const list = el("div", { className: "log", role: "log", "aria-live": "off", tabIndex: 0 });
  const note = el("p", { className: "muted note" });
  const kinds = choice([
    ["all", "all lines"],
    ["warnings", "warnings and errors"],
    ["scripts", "of scripts"],
    ["daemon", "of the daemon"],
  ]);
  const sift = (row: HTMLElement) => {
    row.hidden = !search.finds(row.textContent) || !FILTERS[kinds.value]!(row.dataset);
  };
  const siftAll = () => list.querySelectorAll("p").forEach(sift);
  const search = searchBox(siftAll);
  kinds.ariaLabel = "Lines";
  kinds.onchange = siftAll;

  let [last, startedAt, follows] = [0, "", true];
  list.onscroll = () => (follows = list.scrollTop + list.clientHeight >= list.scrollHeight - 8);
  const refresh = async (status?: Status) => {
    // A daemon that has restarted counts from the start.
    if (status && status.started_at !== startedAt) [last, startedAt] = [0, status.started_at];
    const { kept, lines } = await api.get<{ kept: boolean; lines: Line[] }>(
      `logs?after=${last}&limit=${MAX_LINES}`,
    );
    last = lines.at(-1)?.number ?? last;
    const rows = lines.map(rowOf);
    rows.forEach(sift);
    list.append(...rows);
    while (list.childElementCount > MAX_LINES) list.firstElementChild!.remove();
    if (follows) list.scrollTop = list.scrollHeight;
    const quiet = list.childElementCount ? "" : "Nothing has been logged.";
    setText(note, kept ? quiet : "The program that embeds this server keeps its own log.");
  };
  return { element: panel("Logs", toolbar(search.element, kinds), note, list), refresh };
}

function rowOf({ time, level, target, message, fields }: Line): HTMLElement {
  const extras = Object.entries(fields).flatMap(([name, value]) => [
    el("span", { className: "muted" }, ` ${name}=`),
    el("bdi", {}, String(value)),
  ]);
  return el(
    "p",
    { "data-level": level, "data-target": target },
    el("time", { className: "muted", dateTime: time }, moment(time)),
    el("b", {}, level),
    el("span", {}, el("bdi", {}, message), ...extras),
  );
}
