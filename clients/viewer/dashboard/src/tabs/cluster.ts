import { el } from "../../../src/dom";
import { type Api, type Cluster, type Host, route } from "../api";
import { byName, count } from "../format";
import { Table } from "../table";
import { button, confirm, panel, type Tab } from "../widgets";

const MAX_ROOMS_NAMED = 20;
/** The answer comes only once every room has moved. */
const DRAIN_SECONDS = 300;

type Row = Host & { isThis: boolean; keepsMeta: boolean; hasOtherGame: boolean };

export function cluster(api: Api): Tab {
  const outcome = el("span", { className: "muted", role: "status" });
  const drain = ({ name }: Row) =>
    confirm(
      `Drain ${name}`,
      "Drain",
      [
        el(
          "p",
          {},
          "Its worlds move to other hosts with their players. Its throw-away rooms run to their end.",
        ),
        el("p", {}, "It takes no new rooms until it is started again."),
      ],
      async () => {
        const { moved } = await api.post<{ moved: number }>(
          route`cluster/hosts/${name}/drain`,
          DRAIN_SECONDS,
        );
        outcome.textContent = `${name} is drained: ${count(moved)} ${moved === 1 ? "world" : "worlds"} moved.`;
      },
    );
  const table = new Table<Row>({
    columns: [
      ["Name", ({ name, isThis }) => (isThis ? `${name} (this host)` : name), "words"],
      ["Region", ({ region }) => region || "–", "words"],
      ["State", stateOf, "words"],
      ["Version", ({ version }) => version, "minor"],
      ["Address", ({ http }) => http, "code minor"],
      ["Players", ({ players }) => count(players), "figure"],
      ["Rooms", ({ rooms }) => count(rooms.length), "figure"],
      ["Room names", ({ rooms }) => namesOf(rooms), "words minor"],
    ],
    key: ({ name }) => name,
    empty: "There is no host.",
    actions: (host) => [button("Drain", () => drain(host))],
    isAlarming: ({ hasOtherGame }) => hasOtherGame,
  });
  const refresh = async () => {
    const { host, hosts, meta } = await api.get<Cluster>("cluster");
    const own = hosts.find(({ name }) => name === host);
    // Only the hosts of one region have to agree.
    const modelFor = ({ region }: Host) => [own, ...hosts].find((it) => it?.region === region)!;
    const rows = hosts.map((it) => ({
      ...it,
      isThis: it === own,
      keepsMeta: it.name === meta,
      hasOtherGame: it.game !== modelFor(it).game,
    }));
    table.show(rows.sort(byName));
  };
  return { element: panel("Cluster", outcome, table.element), refresh };
}

function stateOf({ draining, rooms, keepsMeta, hasOtherGame }: Row): string {
  const notes = [keepsMeta && "keeps the shared values", hasOtherGame && "has another game"];
  const state = !draining ? "serving" : rooms.length ? "draining" : "drained";
  return [state, ...notes].filter(Boolean).join(", ");
}

function namesOf(rooms: string[]): string {
  const more = rooms.length > MAX_ROOMS_NAMED ? ` and ${count(rooms.length - MAX_ROOMS_NAMED)} more` : "";
  return (rooms.toSorted().slice(0, MAX_ROOMS_NAMED).join(", ") || "–") + more;
}
