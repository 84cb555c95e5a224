import { el } from "../../../src/dom";
import { actsOn } from "../acts";
import { type Api, type Room, route, type Status } from "../api";
import { Board } from "../map/board";
import { Tiles } from "../map/tiles";
import { button, panel, setText, type Tab, toolbar } from "../widgets";

export function map(api: Api): Tab {
  const rooms = el("select", { "aria-label": "Room" });
  const pointer = el("span", { className: "muted position" });
  const chosen = el("div", { className: "toolbar chosen", role: "group", "aria-label": "Chosen player" });
  const board = new Board({
    picked: (player) => {
      board.chosen = player?.id;
      showChosen();
    },
    pointed: (x, z) => setText(pointer, `x ${Math.floor(x)}, z ${Math.floor(z)}`),
  });
  let spawn = [0, 0, 0];

  const showChosen = () => {
    const player = board.players.find(({ id }) => id === board.chosen);
    const key = JSON.stringify({ ...player, position: null });
    if (chosen.dataset.key !== key) {
      chosen.replaceChildren(...(player ? [el("b", {}, player.name), ...actsOn(api, player)] : []));
    }
    chosen.dataset.key = key;
    board.draw();
  };
  const fit = () => {
    const positions = board.players.flatMap(({ position }) => (position ? [position] : []));
    board.fit(positions.length ? positions : [spawn]);
  };
  const enter = async (room: string) => {
    ({ spawn } = await api.get<{ spawn: number[] }>(route`worlds/${room}`));
    const view = () => (board.tiles === tiles ? board.area() : undefined);
    const tiles: Tiles = (board.tiles = new Tiles(api, room, view, () => board.draw()));
  };

  const refresh = async (status?: Status) => {
    const [players, listed] = await Promise.all([api.players(), api.get<{ rooms: Room[] }>("rooms")]);
    // A look at a world that has stopped would open it.
    const running = listed.rooms.filter(({ state }) => state === "running");
    const fullest = [...running].sort((a, b) => b.players.length - a.players.length)[0];
    list(rooms, running, fullest?.name);
    const room = rooms.value;
    const isNew = room !== board.tiles?.room;
    if (!room) board.tiles = undefined;
    else if (isNew) await enter(room);
    board.players = players.filter((player) => player.room === room);
    if (isNew) fit();
    if (board.tiles && status) board.tiles.edits = status.edits;
    showChosen();
    if (board.tiles?.problem) throw board.tiles.problem;
  };
  const zoom = (label: string, name: string, factor: number) =>
    el("button", { "aria-label": name, onclick: () => board.magnify(factor) }, label);
  const tools = toolbar(
    pointer,
    rooms,
    button("All players", fit),
    zoom("−", "Zoom out", 0.5),
    zoom("+", "Zoom in", 2),
  );
  return { element: panel("Map", tools, el("div", { className: "map" }, board.element, chosen)), refresh };
}

/** Leaves the list alone unless it has changed, since it may be open. */
function list(select: HTMLSelectElement, rooms: Room[], fallback = ""): void {
  const names = rooms.map(({ name }) => name).sort();
  if (names.join() === [...select.options].map(({ value }) => value).join()) return;
  const value = names.includes(select.value) ? select.value : fallback;
  select.replaceChildren(...names.map((name) => el("option", { value: name }, name)));
  select.value = value;
}
