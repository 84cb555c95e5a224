import { el } from "../../src/dom";
import { type Api, Failure, type Status } from "./api";
import { causeOf, duration, moment, sentence } from "./format";
import { analytics } from "./tabs/analytics";
import { cluster } from "./tabs/cluster";
import { logs } from "./tabs/logs";
import { map } from "./tabs/map";
import { moderation } from "./tabs/moderation";
import { overview } from "./tabs/overview";
import { players } from "./tabs/players";
import { rooms } from "./tabs/rooms";
import { button, setText, type Tab, type TabMaker } from "./widgets";

const REFRESH_MS = 1000;

const TABS = new Map<string, TabMaker>(
  Object.entries({ overview, players, rooms, cluster, map, logs, analytics, moderation }),
);

/** All that a moderator may read. */
const MODERATORS_TABS = ["players", "moderation"];

/** The header and the tabs, and the loop that keeps them fresh. */
export class Shell {
  readonly element: HTMLElement;
  private readonly state = el("span", { className: "state", role: "status" }, "Connecting");
  private readonly about = el("span", { className: "muted" });
  private readonly banner = el("p", { className: "banner", role: "alert" });
  private readonly main = el("main");
  private readonly links = [...TABS.keys()].map((name) =>
    el("a", { href: `#${name}` }, name[0]!.toUpperCase() + name.slice(1)),
  );
  private readonly made = new Map<string, Tab>();
  private readonly busy = new Set<Tab>();
  private readonly life = new AbortController();
  private tab!: Tab;
  private status: Status | undefined;
  private isModerator = false;
  private answeredAt: number | undefined;
  private problems: { daemon?: string; tab?: string } = {};

  /** `ended` is called when the operator logs out, or with a reason when the token is refused. */
  constructor(
    private readonly api: Api,
    server: URL,
    private readonly ended: (problem?: string) => void,
  ) {
    const header = el(
      "header",
      { className: "top" },
      el("h1", {}, "worldd"),
      this.state,
      el("nav", {}, ...this.links),
      this.about,
      el("a", { href: server.href }, "Play"),
      button("Log out", () => this.end()),
    );
    this.element = el("div", { className: "shell" }, header, this.banner, this.main);
    addEventListener("hashchange", () => this.turn(), { signal: this.life.signal });
    this.turn();
    void this.run();
  }

  private turn(): void {
    const all = [...TABS.keys()].filter((name) => name !== "cluster" || this.status?.host);
    const names = this.isModerator ? MODERATORS_TABS : all;
    const name = names.find((name) => location.hash === `#${name}`) ?? names[0]!;
    for (const link of this.links) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
      link.hidden = !names.includes(link.hash.slice(1));
    }
    this.tab = this.made.get(name) ?? TABS.get(name)!(this.api);
    this.made.set(name, this.tab);
    this.main.replaceChildren(this.tab.element);
    this.tell({ tab: undefined });
    if (this.answeredAt) void this.refresh(this.tab);
  }

  private async run(): Promise<void> {
    while (!this.life.signal.aborted) {
      if (!document.hidden) await this.poll();
      await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    }
  }

  private async poll(): Promise<void> {
    try {
      await (this.isModerator ? this.checkModerator() : this.checkStatus());
      this.answeredAt = Date.now();
      // A tab that waits for a stuck tick must not hold up the status.
      void this.refresh(this.tab);
    } catch (error) {
      const code = error instanceof Failure ? error.status : 0;
      if (code === 401) return this.end("The daemon does not take this token.");
      if (code === 403 && this.isModerator) return this.end(causeOf(error));
      if (code === 403) {
        this.isModerator = true;
        this.turn();
        return this.poll();
      }
      this.show("Offline");
      const since = this.answeredAt ? ` This is how it was at ${moment(this.answeredAt)}.` : "";
      this.tell({ daemon: causeOf(error) + since });
    }
  }

  private async checkStatus(): Promise<void> {
    const before = this.status;
    const status = (this.status = await this.api.get<Status>("status"));
    if (status.host !== before?.host) this.turn();
    this.show(status.ready ? (status.overload ? "Overloaded" : "Ready") : "Not ready");
    setText(
      this.about,
      `${status.host ? `${status.host} · ` : ""}${status.version} · up ${duration(status.uptime_seconds)}`,
    );
    this.tell({ daemon: status.trouble ? sentence(status.trouble) : undefined });
  }

  private async checkModerator(): Promise<void> {
    await this.api.get("bans");
    this.show("Moderating");
    this.tell({ daemon: undefined });
  }

  private async refresh(tab: Tab): Promise<void> {
    if (this.busy.has(tab) || this.life.signal.aborted) return;
    this.busy.add(tab);
    const problem = await tab.refresh(this.status).then(() => undefined, causeOf);
    this.busy.delete(tab);
    if (tab === this.tab) this.tell({ tab: problem });
  }

  private show(state: "Ready" | "Moderating" | "Overloaded" | "Not ready" | "Offline"): void {
    setText(this.state, (this.element.dataset.state = state));
    document.title = `${state === "Ready" ? "" : `${state} · `}worldd dashboard`;
  }

  private tell(change: typeof this.problems): void {
    const { daemon, tab } = Object.assign(this.problems, change);
    setText(this.banner, daemon ?? tab ?? "");
  }

  private end(problem?: string): void {
    if (this.life.signal.aborted) return;
    this.life.abort();
    this.ended(problem);
  }
}
