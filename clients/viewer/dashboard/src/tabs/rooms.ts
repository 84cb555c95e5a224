import { el } from "../../../src/dom";
import { type Api, type Room, route, type Tally, type Timings } from "../api";
import { byName, count, millis } from "../format";
import { Table } from "../table";
import { button, choice, confirm, panel, type Tab } from "../widgets";

type Row = Room & { recent?: Tally };

export function rooms(api: Api): Tab {
  const table = new Table<Row>({
    columns: [
      ["Name", ({ name }) => name, "words"],
      ["Kind", ({ kind, persistent }) => kind ?? (persistent ? "world" : "fork")],
      ["State", ({ state, locked }) => (locked ? `${state}, locked` : state)],
      [
        "Players",
        (it) => count(it.players.length) + (it.capacity ? ` of ${count(it.capacity)}` : ""),
        "figure",
      ],
      ["Mean tick", ({ recent }) => millis(recent && recent.total_ms / recent.count), "figure"],
      ["Longest tick", ({ recent }) => millis(recent?.longest_ms), "figure"],
    ],
    key: ({ name }) => name,
    empty: "There is no room.",
    actions: (room) => (room.state === "running" ? actsOn(api, room) : []),
    actionsKey: ({ state, locked }) => `${state} ${locked}`,
  });
  let all: Row[] = [];
  const show = () => {
    const size = (room: Row) =>
      ({ players: room.players.length, time: room.recent?.total_ms })[order.value] ?? 0;
    table.show(all.sort((a, b) => size(b) - size(a) || byName(a, b)));
  };
  const order = choice([
    ["name", "by name"],
    ["players", "most players first"],
    ["time", "slowest first"],
  ]);
  [order.ariaLabel, order.onchange] = ["Order", show];
  const refresh = async () => {
    const [{ rooms }, timings] = await Promise.all([
      api.get<{ rooms: Room[] }>("rooms"),
      api.get<Timings>("timings?seconds=0"),
    ]);
    const times = new Map(timings.rooms.map(({ name, recent }) => [name, recent]));
    all = rooms.map((room) => ({ ...room, recent: times.get(room.name) }));
    show();
  };
  return { element: panel("Rooms", order, table.element), refresh };
}

function actsOn(api: Api, { name, locked, persistent }: Room): HTMLElement[] {
  const verb = locked ? "Unlock" : "Lock";
  const lock = () =>
    confirm(`${verb} ${name}`, verb, [], () =>
      api.send("PUT", route`rooms/${name}/lock`, { locked: !locked }),
    );
  const outcome = persistent
    ? "It is saved, and opens again when it is needed."
    : "All that is in it is lost.";
  const stop = () =>
    confirm(`Stop ${name}`, "Stop", [el("p", {}, outcome)], () =>
      api.send("POST", route`rooms/${name}/stop`),
    );
  return [button(verb, lock), button("Stop", stop)];
}
