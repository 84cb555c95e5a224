import { actsOn, announce } from "../acts";
import type { Api, Player } from "../api";
import { byName } from "../format";
import { Table } from "../table";
import { button, panel, searchBox, type Tab, toolbar } from "../widgets";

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
  const matches = ({ name, id, role, room, address }: Player) => search.finds(name, id, role, room, address);
  const show = () => table.show(all.filter(matches));
  const search = searchBox(show);
  const tools = toolbar(
    search.element,
    button("Announce", () => announce(api)),
  );
  const refresh = async () => {
    all = await api.players();
    all.sort((a, b) => byName(a, b) || a.id.localeCompare(b.id));
    show();
  };
  return { element: panel("Players", tools, table.element), refresh };
}
