import { el } from "../../../src/dom";
import type { Api, Second, Status, Tally, Timings } from "../api";
import { Chart, CHART_SECONDS, type Series } from "../chart";
import { bytes, count, millis, moment } from "../format";
import { Table } from "../table";
import { Facts, panel, saver, type Tab } from "../widgets";

/** In the order in which a turn runs them, and in which they matter. A newer daemon may have more. */
const PHASES = ["inputs", "game", "loading", "edits", "light", "sends", "commit", "other"];
const KINDS = ["chunks", "movement", "nodes", "deltas", "horizon", "tables", "commands", "chat", "control"];

const CERTIFICATE_WARNING_MS = 14 * 86_400_000;

type Script = Timings["scripts"][number] & { perTick: number };

export function overview(api: Api): Tab {
  const perSecond = (value: number) => `${bytes(value)}/s`;
  const [cards, queues, store, process] = [new Facts(), new Facts(), new Facts(), new Facts()];
  const phases = new Chart({ format: millis, isStacked: true });
  const traffic = new Chart({ format: perSecond, isStacked: true });
  const [ticks, commits] = [new Chart({ format: millis }), new Chart({ format: millis })];
  const scripts = new Table<Script>({
    columns: [
      ["Function", ({ file, line }) => `${file}:${line}`, "code"],
      ["Called for", ({ hook }) => hook],
      ["In each tick", ({ perTick }) => millis(perTick), "figure"],
      ["Longest call", ({ all }) => millis(all.longest_ms), "figure"],
      ["Calls", ({ all }) => count(all.count), "figure"],
      ["In all", ({ all }) => millis(all.total_ms), "figure"],
    ],
    key: ({ file, line, hook }) => `${file}:${line} ${hook}`,
    empty: "No script has run.",
  });
  const profile = saver("Record a profile of 5 s", "worldd-profile.json", () =>
    api.file("profile?seconds=5"),
  );
  cards.element.className = "cards";
  const element = el(
    "div",
    { className: "stack" },
    cards.element,
    el(
      "div",
      { className: "grid" },
      panel("Time by phase", "of all rooms, in each tick", phases.element),
      panel("Bandwidth by kind", "to all players", traffic.element),
      panel("Tick time", "from when it was due to its end", ticks.element),
      panel("Commit time", "to write and sync", commits.element),
    ),
    panel("Time by script", profile, scripts.element),
    el(
      "div",
      { className: "grid narrow" },
      panel("Queues", "waiting now", queues.element),
      panel("Cache and store", "", store.element),
      panel("Process", "", process.element),
    ),
  );

  const cpu = cpuMeter();
  const refresh = async (status?: Status) => {
    if (!status) return;
    showCards(cards, status, cpu(status));
    showStore(store, status);
    showProcess(process, status);
    for (const [name, length] of Object.entries(status.queues)) queues.set(name, count(length));
    const { history, ...timings } = await api.get<Timings>(`timings?seconds=${CHART_SECONDS}`);
    const period = status.tick.period_ms / 1000;
    phases.show(split(history, "phases_ms", PHASES, period));
    traffic.show(split(history, "bytes", KINDS, 1));
    ticks.show(spread(history.map((second) => second.ticks)));
    commits.show(spread(history.map((second) => second.commits)));
    const share = period / Math.max(timings.recent_seconds, 1);
    scripts.show(timings.scripts.map((it) => ({ ...it, perTick: it.recent.total_ms * share })));
  };
  return { element, refresh };
}

function split(history: Second[], part: "phases_ms" | "bytes", order: string[], factor: number): Series[] {
  const names = new Set([...order, ...Object.keys(history[0]?.[part] ?? {})]);
  return [...names].map((name) => [name, history.map((second) => (second[part][name] ?? 0) * factor)]);
}

function spread(tallies: Tally[]): Series[] {
  return [
    ["mean", tallies.map(({ count, total_ms }) => total_ms / Math.max(count, 1))],
    ["longest in a second", tallies.map(({ longest_ms }) => longest_ms)],
  ];
}

/** Gives the cores that were busy over the last few readings. */
function cpuMeter(): (status: Status) => number | undefined {
  let readings: { at: number; seconds: number }[] = [];
  return ({ process: { cpu_seconds: seconds } }) => {
    const at = performance.now() / 1000;
    readings = [...readings.filter((it) => it.at > at - 10 && it.seconds <= seconds), { at, seconds }];
    const first = readings[0]!;
    return at - first.at < 0.5 ? undefined : (seconds - first.seconds) / (at - first.at);
  };
}

function showCards(cards: Facts, { tick, ...status }: Status, cores: number | undefined): void {
  cards.set("Players", count(status.players));
  cards.set("Rooms", count(status.rooms));
  const isLate = tick.mean_ms > tick.period_ms;
  cards.set(`Tick, of ${millis(tick.period_ms)}`, tick.count ? millis(tick.mean_ms) : "idle", isLate);
  cards.set("Sending", `${bytes(status.sent_bytes_per_second)}/s`);
  cards.set("CPU", cores === undefined ? "–" : `${cores.toFixed(2)} cores`);
  cards.set("Memory", bytes(status.process.resident_bytes));
}

function showStore(facts: Facts, { cache, disk, edits, backed_up_at }: Status): void {
  facts.set("cached chunks", `${count(cache.chunks)} in ${bytes(cache.bytes)}`);
  facts.set("chunks loaded", count(cache.loaded));
  facts.set("unreadable chunks", count(cache.unreadable), cache.unreadable > 0);
  facts.set("edits", count(edits));
  facts.set("store", bytes(disk.store_bytes));
  const isLow = (disk.free_bytes ?? 0) < (disk.total_bytes ?? 0) / 10;
  facts.set("free disk", `${bytes(disk.free_bytes)} of ${bytes(disk.total_bytes)}`, isLow);
  facts.set("last backup", backed_up_at ? moment(backed_up_at) : "none known");
}

function showProcess(facts: Facts, { process, certificate_ends_at: end, ...status }: Status): void {
  facts.set("overload", `${status.overload} of 3`, status.overload > 0);
  facts.set("room restarts", count(status.room_restarts), status.room_restarts > 0);
  facts.set("refused logins", count(status.refused_logins));
  facts.set("refused connections", count(status.refused_connections));
  facts.set("scripts' memory", bytes(status.script_bytes));
  facts.set("threads", count(process.threads));
  facts.set("open files", `${count(process.open_files)} of ${count(process.max_files)}`);
  if (end) facts.set("certificate ends", moment(end), Date.parse(end) < Date.now() + CERTIFICATE_WARNING_MS);
}
