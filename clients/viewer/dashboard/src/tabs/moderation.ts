import { el } from "../../../src/dom";
import { banAnyone } from "../acts";
import { type Api, route, type Status } from "../api";
import { moment } from "../format";
import { Table } from "../table";
import { button, confirm, panel, searchBox, type Tab, toolbar } from "../widgets";

interface Ban {
  target: string;
  name: string | null;
  until: string | null;
  reason: string | null;
  by: string;
}

interface Entry {
  time: string;
  actor: string;
  act: string;
  outcome: string;
}

export function moderation(api: Api): Tab {
  const lift = ({ name, target }: Ban) =>
    confirm(`Lift the ban on ${name ?? target}`, "Lift", [], () => api.send("DELETE", route`bans/${target}`));
  const bans = new Table<Ban>({
    columns: [
      ["Whom", ({ name, target }) => name ?? target, "words"],
      ["Until", ({ until }) => (until ? moment(until) : "for ever")],
      ["Reason", ({ reason }) => reason ?? "", "words"],
      ["By", ({ by }) => by, "words"],
    ],
    key: ({ target }) => target,
    empty: "Nobody is banned.",
    actions: (ban) => [button("Lift", () => lift(ban))],
  });
  const audit = new Table<Entry & { place: number }>({
    columns: [
      ["Time", ({ time }) => moment(time)],
      ["Who", ({ actor }) => actor, "words"],
      ["Act", ({ act }) => act, "words"],
      ["Outcome", ({ outcome }) => outcome, "words"],
    ],
    key: ({ place }) => String(place),
    empty: "Nothing has been done yet.",
  });
  let all: Ban[] = [];
  const show = () =>
    bans.show(all.filter((ban) => search.finds(ban.target, ban.name, ban.until, ban.reason, ban.by)));
  const search = searchBox(show);
  const tools = toolbar(
    search.element,
    button("New ban", () => banAnyone(api)),
  );
  const acts = panel("Audit log", "newest first", audit.element);
  const refresh = async (status?: Status) => {
    // It is for admins alone.
    acts.hidden = !status;
    all = (await api.get<{ bans: Ban[] }>("bans")).bans;
    show();
    if (!status) return;
    const { entries } = await api.get<{ entries: Entry[] }>("audit?limit=200");
    audit.show(entries.map((entry, place) => ({ ...entry, place })));
  };
  return { element: el("div", { className: "stack" }, panel("Bans", tools, bans.element), acts), refresh };
}
