import { el } from "../../../src/dom";
import { actsOn, announce } from "../acts";
import type { Api, Player } from "../api";
import { byName } from "../format";
import { Table } from "../table";
import { button, panel, type Tab, toolbar } from "../widgets";

export function players(api: Api): Tab {
  const table = new Table<Player>({
    columns: [
      ["Name", ({ name }) => name, "words"],
      ["Role", ({ role, muted }) => (muted ? `${role}, muted` : role)],
      ["Room", ({ room }) => room ?? "–", "minor"],
      ["Position", ({ position }) => position?.map(Math.floor).join(", ") ?? "–", "position minor"],
      ["Address", ({ address }) => address ?? "–", "code minor"],
      ["Id", ({ id }) => id, "code id minor"],
    ],
    key: ({ id }) => id,
    empty: "Nobody is here.",
    actions: (player) => actsOn(api, player),
    actionsKey: ({ name, role, muted, address }) => JSON.stringify([name, role, muted, address]),
  });
  let all: Player[] = [];
  const show = () => {
    const wanted = search.value.trim().toLowerCase();
    const matches = ({ name, id, role, room, address }: Player) =>
      [name, id, role, room, address].some((text) => text?.toLowerCase().includes(wanted));
    table.show(all.filter(matches));
  };
  const search = el("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
    oninput: show,
  });
  const tools = toolbar(
    search,
    button("Announce", () => announce(api)),
  );
  const refresh = async () => {
    all = await api.players();
    all.sort((a, b) => byName(a, b) || a.id.localeCompare(b.id));
    show();
  };
  return { element: panel("Players", tools, table.element), refresh };
}
