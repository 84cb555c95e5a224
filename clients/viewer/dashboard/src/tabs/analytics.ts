import { el } from "../../../src/dom";
import { type Api, route } from "../api";
import { count } from "../format";
import { Table } from "../table";
import { button, choice, panel, saver, type Tab, toolbar } from "../widgets";

const MAX_FUNNELS = 50;

interface Funnel {
  name: string;
  group: unknown;
  steps: { step: number; label: string | null; count: number }[];
}

interface Total {
  kind: string;
  name: string;
  detail: string | null;
  group: unknown;
  count: number;
  sum: number;
  players: number;
}

export function analytics(api: Api): Tab {
  const since = choice(
    [
      ["1h", "the last hour"],
      ["24h", "the last day"],
      ["7d", "the last week"],
      ["30d", "the last 30 days"],
    ],
    "24h",
  );
  const by = el("input", { placeholder: "Split by a field", "aria-label": "Split by a field" });
  const summary = el("p", { className: "muted note" });
  const funnels = el("div", { className: "grid" });
  const totals = new Table<Total>({
    columns: [
      ["Kind", ({ kind }) => kind],
      ["Name", named, "words"],
      ["Detail", ({ detail }) => detail ?? "", "words"],
      ["Events", (total) => count(total.count), "figure"],
      ["Sum", ({ sum }) => count(sum), "figure"],
      ["Players", ({ players }) => count(players), "figure"],
    ],
    key: ({ kind, name, detail, group }) => JSON.stringify([kind, name, detail, group]),
    empty: "There are none.",
  });

  // A report reads every event of its time, so it is made only when it is asked for.
  let isStale = true;
  const spoil = () => (isStale = true);
  [since.ariaLabel, since.onchange, by.onchange] = ["Time", spoil, spoil];
  let problem: unknown;
  const refresh = async () => {
    if (isStale) {
      isStale = false;
      problem = await report().catch((error: unknown) => error);
    }
    if (problem) throw problem;
  };
  const report = async () => {
    const query = route`analytics?since=${since.value}` + (by.value.trim() && route`&by=${by.value.trim()}`);
    const answer = await api.get<{ events: number; funnels: Funnel[]; totals: Total[] }>(query);
    const more = answer.funnels.length > MAX_FUNNELS ? ` These are the first ${MAX_FUNNELS} funnels.` : "";
    summary.textContent = answer.events
      ? `Events in this time: ${count(answer.events)}.${more}`
      : "The game's scripts have recorded no event in this time.";
    funnels.replaceChildren(...answer.funnels.slice(0, MAX_FUNNELS).map(drawn));
    totals.show(answer.totals);
  };
  const save = saver("Save as CSV", "worldd-events.csv", () =>
    api.file(route`analytics/events?format=csv&since=${since.value}`),
  );
  const head = panel("Analytics", toolbar(since, by, button("Refresh", spoil), save), summary);
  return {
    element: el("div", { className: "stack" }, head, funnels, panel("Totals", "", totals.element)),
    refresh,
  };
}

function named({ name, group }: Funnel | Total): string {
  return group === null ? name : `${name} (${typeof group === "string" ? group : JSON.stringify(group)})`;
}

function drawn(funnel: Funnel): HTMLElement {
  const most = Math.max(1, ...funnel.steps.map((step) => step.count));
  const steps = funnel.steps.flatMap(({ step, label, count: reached }) => [
    el("span", { className: "words" }, label ? `${step}. ${label}` : `step ${step}`),
    el("progress", { max: most, value: reached, "aria-hidden": "true" }),
    el("span", { className: "figure" }, `${count(reached)} · ${Math.round((100 * reached) / most)}%`),
  ]);
  return panel(named(funnel), "funnel", el("div", { className: "funnel" }, ...steps));
}
